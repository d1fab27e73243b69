/* The names in a program, and what each stands for at the moment. */
#pragma once

#include "daemon/compiler/compiler.h"
#include "daemon/compiler/value.h"

struct variable {
    struct td_text name;
    struct value value;
    /* By the program. Only such a name can be an output. */
    bool assigned;
    struct variable *next;
};

struct scope {
    struct variable *buckets[COMPILER_BUCKETS];
    /* What the last statement assigned. */
    const struct variable *last;
};

void scope_add_inputs(struct compiler *compiler, struct scope *scope);

/* NULL if there is none. */
struct variable *scope_find(const struct scope *scope, struct td_text name);
void scope_assign(struct compiler *compiler, struct scope *scope, struct td_text name,
                  struct value value);
