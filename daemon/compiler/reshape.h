/* Reshapes that do more than add or drop axes of size 1. */
#pragma once

#include "daemon/compiler/build.h"

/* The strides that show the reshaped node in its input's memory. False if there are none. */
bool reshape_strides(const struct node *reshape, const int64_t *input_stride, int64_t *stride);

/*
 * A reshape's parameters. Both shapes are cut into groups of axes that hold equally many elements,
 * as [21 | H, W] and [21 | H * W] are. No element moves from one group to another.
 */
struct reshape_groups {
    int count;
    /* Where each group starts, and then the rank. */
    int axis[TD_MAX_RANK + 1];
    int input_axis[TD_MAX_RANK + 1];
};

/* From a box's first element to its last, as row-major positions within one group. */
struct flat_range {
    int64_t first;
    int64_t count;
};

struct flat_range reshape_range(const struct node *reshape, const struct box *box, int group);

/* How many elements are computed for a box: its own, and those in the gaps of its ranges. */
int64_t reshape_span(const struct node *reshape, const struct box *box);

/* How x lies in memory, or would if what it is a view of were computed. */
void find_strides(const struct node *x, int64_t *stride);

bool node_only_rearranges(const struct node *node);

/* The first node below any views and reshapes, which may be this one. */
const struct node *node_shown_by(const struct node *node);

/* Puts x through the views and reshapes that lead from node_shown_by(shown) to `shown`. */
struct node *build_shown_alike(struct compiler *compiler, const struct node *shown, struct node *x);
