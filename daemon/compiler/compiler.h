/*
 * The state of one compilation. All its memory is in two arenas, so a failure anywhere can jump
 * straight back to plan_compile() and leak nothing.
 */
#pragma once

#include "daemon/compiler/plan.h"

#include <setjmp.h>

enum {
    COMPILER_BUCKETS = 64,
};

struct compiler {
    const struct request *request;
    const struct aliasing *aliasing;
    const struct machine *machine;
    struct plan *plan;
    struct arena temporary;

    /* The program, without a byte order mark. */
    struct td_text text;
    /* The operator or call that is being built: failures with no place of their own cite it. */
    const char *here;
    struct td_error *error;
    jmp_buf failed;

    /* Inputs before their users. */
    struct node **nodes;
    int node_count;
    struct node_link *node_buckets[COMPILER_BUCKETS];
    int operation_count;
    /* By node, for expression_gather(). */
    int *term_of;

    struct formula *formulas;
    /* Each formula's value in this request. */
    double *values;
    int formula_count;
    /* The lists that bare_summarise() has read. */
    const struct summarised *summarised;
    int64_t list_elements;
    int64_t constant_elements;
};

/* `place` points into the program, and is reported as "line:column: ". NULL reports none. */
__attribute__((noreturn, format(printf, 4, 5))) void compile_fail(struct compiler *compiler,
                                                                  const char *place,
                                                                  enum td_code code,
                                                                  const char *format, ...);

/* Zeroed memory that lasts as long as the plan, or as long as the compilation. */
void *compile_keep(struct compiler *compiler, size_t count, size_t size);
void *compile_borrow(struct compiler *compiler, size_t count, size_t size);

void *compile_keep_copy(struct compiler *compiler, const void *items, size_t count, size_t size);

/* A borrowed array of `count` items, with room for one more. It may move. */
void *compile_grow(struct compiler *compiler, void *items, int count, size_t size);

/* Counts towards TD_MAX_OPERATIONS. */
void compile_count_operation(struct compiler *compiler);
