/* What the estimate of a pool and its evaluator agree on. */
#pragma once

#include "daemon/compiler/functions/window.h"

enum {
    /* A longer window is built from partial results over POOL_RADIX elements, level by level. */
    POOL_DIRECT_TAPS = 12,
    POOL_RADIX = 4,
    /* How much of the vertical results the horizontal step takes at a time. */
    POOL_BAND_BYTES = 12 * 1024,
};

/* Bytes, each with its slack. */
struct pool_scratch {
    /* Vertical results, with room for padding at the ends of each row. */
    double band;
    /* Horizontal results before the stride is applied. */
    double dense;
    /* Partial results of a long window. */
    double level;
};

struct pool_scratch pool_scratch(const struct node *node, const struct window_sizes *sizes);

/* Whether the 3x3 kernel for bytes computes this node. */
bool pool_is_max3x3(const struct node *node);
