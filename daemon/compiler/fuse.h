/* Gathers elementwise nodes of one shape into a list of terms, and finds the narrowest lanes for
 * it. */
#pragma once

#include "daemon/compiler/compiler.h"
#include "daemon/compiler/elementwise.h"

enum {
    NO_TERM = -1,
};

struct term {
    /* OP_LOAD for an operand of the whole expression, which `node` then is. */
    enum operation operation;
    enum lanes lanes;
    enum td_dtype dtype;
    /* Earlier terms, or NO_TERM. */
    int left;
    int right;
    struct node *node;
};

struct expression {
    struct term *terms;
    int term_count;
    struct node *const *results;
    /* For each result, the term to store. The store saturates. */
    int *result_terms;
    int result_count;
    /* LANES_I32 stands for both kinds of 32-bit lanes. */
    enum lanes lanes;
};

/* Takes in each elementwise node of the results' shape that they need, unless it is stored. */
struct expression expression_gather(struct compiler *compiler, struct node *const *results,
                                    int count);

/* Moves to 8- or 16-bit lanes if every value is an integer that fits, and drops idle casts. */
void expression_narrow(struct compiler *compiler, struct expression *expression);
