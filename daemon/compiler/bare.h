/* Numbers and lists that have no dtype until they meet a tensor. */
#pragma once

#include "daemon/compiler/compiler.h"
#include "daemon/compiler/value.h"

/* A strided array of an input's numbers, or of formulas. A single number is always a formula. */
struct bare {
    struct td_shape shape;
    int64_t offset;
    int64_t stride[TD_MAX_RANK];
    /* NULL if the elements are those of `input`. */
    const int *formulas;
    int input;
};

struct view_map;

struct value bare_literal(struct compiler *compiler, double number, bool whole);
struct value bare_input(struct compiler *compiler, int input);

/* Bare if the items are bare and of one shape, else a VALUE_LIST of them. */
struct value bare_list(struct compiler *compiler, const struct value *items, int count);

struct value bare_view(struct compiler *compiler, const struct bare *bare,
                       const struct view_map *map, const struct td_shape *shape);

/* The element at a row-major index, as a number of its own, with the list's source text. */
struct value bare_element(struct compiler *compiler, const struct value *list, int64_t index);

/* Where that element is in the formulas or the input. */
int64_t bare_locate(const struct bare *bare, int64_t index);

static inline bool value_is_number(const struct value *value)
{
    return value->kind == VALUE_BARE && value->bare->shape.rank == 0;
}

/* Python's arithmetic on numbers. `right` is `left` again if the operation takes one. */
struct value bare_fold(struct compiler *compiler, enum formula_kind kind, const struct value *left,
                       const struct value *right);

/* What is known of the elements from the text alone. */
struct bare_summary {
    /* None depends on an input. */
    bool literal;
    /* All are Python ints. */
    bool whole;
    /* All are literals with integer values, from `lowest` to `highest`. */
    bool integers;
    double lowest;
    double highest;
};

struct bare_summary bare_summarise(struct compiler *compiler, const struct bare *bare);

/* These read a single number, and tie the plan to the answer. */
double bare_number(struct compiler *compiler, const struct bare *bare);
bool bare_fits(struct compiler *compiler, const struct bare *bare, enum td_dtype dtype);
