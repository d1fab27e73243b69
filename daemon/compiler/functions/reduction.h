/*
 * The nodes that every reduction is made of.
 *
 * Each takes [planes, outer, length, inner] and reduces blocks of `length`, which gives
 * [planes, outer, blocks, inner]. A long axis takes several such nodes, so that threads can share
 * it in short tiles. Blocks and lanes follow from the shape alone, and so does the order of a sum.
 */
#pragma once

#include "daemon/compiler/build.h"
#include "kernels/reduce/reduce.h"

enum {
    AXIS_PLANE,
    AXIS_OUTER,
    AXIS_LENGTH,
    AXIS_INNER,
    REDUCTION_RANK,
};

struct reduce_parameters {
    enum reduction reduction;
    /* The last block may be shorter. */
    int32_t block;
    /* How many elements of the original axis each element of the input stands for. */
    int32_t span;
    /* If not 0, the node reduces nothing: it rounds totals of `span` terms, divided by this. */
    int32_t divisor;
};

/* Reduces the whole length of x, which has one plane and is not empty. */
struct node *build_reduction(struct compiler *compiler, enum reduction reduction, struct node *x);

/* The first of the nodes that build_reduction() makes. */
struct node *build_first_blocks(struct compiler *compiler, enum reduction reduction,
                                struct node *x);

/* The same for REDUCE_DEVIATIONS. `centres` is f32, with x's shape but a length of 1. */
struct node *build_deviations(struct compiler *compiler, struct node *x, struct node *centres);

/* x in f32, divided by a count. */
struct node *build_quotient(struct compiler *compiler, struct node *x, int32_t divisor);

/* The exact sum of integers over that length, divided and then rounded to f32. */
struct node *build_exact_sum(struct compiler *compiler, struct node *x, int32_t divisor);

/*
 * Rows too short to fill a vector are folded: `lanes` of them lie side by side as one row, and the
 * lanes' results are merged afterwards. Returns 1 where that does not pay.
 */
int reduction_lanes(enum reduction reduction, enum td_dtype dtype, int64_t length, int64_t inner);

/* Whether a float sum is never folded, and so is the plain binary tree over its axis. */
bool sum_is_plain_tree(int64_t inner);

/* The largest box of the input to fetch at once for a box of the node, and how to pack it. */
struct box reduction_strip(const struct node *node, const struct box *box);
int reduction_packed_axes(const struct node *node);
struct box reduction_centres_box(struct box strip);
