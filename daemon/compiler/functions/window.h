/* The geometry that pools and filters share. */
#pragma once

#include "daemon/compiler/graph.h"
#include "kernels/window/window.h"

enum {
    /* One window fits a tile's work even if each element under it is in a cache line of its own. */
    WINDOW_LONGEST_SIDE = 16384,
    /* Planes this small, padding included, may be interleaved so that each fills a lane. */
    WINDOW_SMALL_PLANE_SIDE = 32,
    /* The size of a pixel of results that they then make. */
    WINDOW_INTERLEAVED_BYTES = 64,
};

struct window_extent {
    int32_t size;
    int32_t stride;
    /* Padding. */
    int32_t before;
    int32_t after;
};

/* A node's parameters. */
struct window {
    int32_t height_axis;
    /* Down, then across. */
    struct window_extent extents[2];
    /* Whether an average counts the padding. */
    int32_t count_pad;
};

/* What the estimate and the evaluator both know of a block. */
struct window_sizes {
    double channels;
    /* Down, then across. Spans count the inputs and the padding that the outputs cover. */
    double outputs[2];
    double spans[2];
};

/* The workspace that one block needs. It must not shrink as a size grows. */
typedef double window_workspace(const struct node *node, const struct window_sizes *sizes);

/* How many inputs, with padding, lie under `outputs` neighbouring windows. */
static inline int64_t window_span(const struct window_extent *extent, int64_t outputs)
{
    return (outputs - 1) * extent->stride + extent->size;
}

/* The prototype of a node whose result has x's shape and dtype, until the caller changes them. */
struct node window_prototype(const struct operator_type *type, struct node **x,
                             const struct window *window);

/* Reports the fetch of the input and all the workspace for a box. Returns the box's sizes. */
struct window_sizes window_estimate(struct estimate *estimate, const struct node *node,
                                    const struct box *box, window_workspace *workspace);
