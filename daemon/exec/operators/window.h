/* Turns a box of a pool or a filter into blocks that the kernels can take. */
#pragma once

#include "daemon/compiler/functions/window.h"
#include "daemon/exec/evaluate.h"

struct window_job {
    struct evaluation *evaluation;
    const struct node *node;
    const struct box *box;
    /* Its workspace is released after each call. */
    void (*compute)(const struct window_job *job, const struct window_block *block);
    /* For `compute`. */
    const void *context;
    /* Whether `compute` fills its vectors on narrow planes without help. */
    bool takes_narrow_planes;
};

/* Fetches the input, and computes every block of the result. */
void window_run(const struct window_job *job, const struct view *result);

struct window_sizes window_block_sizes(const struct window_block *block);

/* How many inputs, with padding, lie under all the windows of an axis. */
static inline ptrdiff_t window_axis_span(const struct window_axis *axis)
{
    return (axis->outputs - 1) * axis->stride + axis->size;
}

/* Whether to write these results, which nothing in the tile reads again, past the cache. */
bool window_streams(const struct window_job *job, const struct window_band *band);
