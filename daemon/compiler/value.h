/* What an expression stands for while a program is compiled. */
#pragma once

#include "daemon/compiler/graph.h"
#include "proto/error.h"

struct compiler;

enum value_kind {
    /* An argument that was left out. */
    VALUE_ABSENT,
    VALUE_NONE,
    VALUE_BOOLEAN,
    VALUE_STRING,
    /* A number or a rectangular list of numbers, with no dtype yet. */
    VALUE_BARE,
    /* Any other list. */
    VALUE_LIST,
    VALUE_TENSOR,
};

struct value {
    enum value_kind kind;
    /* The expression's text within the program, for messages. */
    struct td_text source;
    union {
        bool boolean;
        struct td_text string;
        const struct bare *bare;
        struct {
            const struct value *items;
            int count;
        } list;
        struct node *tensor;
    };
};

static inline struct value value_of_tensor(struct node *tensor)
{
    return (struct value){.kind = VALUE_TENSOR, .tensor = tensor};
}

/* Such as "a string", for messages. */
const char *value_describe(const struct value *value);

/* Fails unless it is a tensor or bare. */
void value_require_numeric(struct compiler *compiler, const struct value *value);

/* A tensor as it is, or a bare value rounded once to `dtype_if_bare`. */
struct node *value_tensor(struct compiler *compiler, const struct value *value,
                          enum td_dtype dtype_if_bare);

/* Of a tensor or a bare value. */
const struct td_shape *value_shape(const struct value *value);

/* A bare number with an integer value, which the plan then depends on. `role` names it. */
int64_t value_integer(struct compiler *compiler, const struct value *value, const char *role);
