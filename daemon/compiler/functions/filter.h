/* What the estimate of a filter and its evaluator agree on. */
#pragma once

#include "daemon/compiler/functions/window.h"

enum {
    /* The input is converted, and given its border, for this many rows of results at a time. */
    FILTER_BAND_ROWS = 40,
    /* And for this many elements of each row, or one pixel if that is more. */
    FILTER_BAND_WIDTH = 512,
};

/* The most bytes that a band of inputs or of results takes in f32, with its slack. */
double filter_band_bytes(const struct node *node, const struct window_sizes *sizes);

struct compiler;

/* A 3x3 filter of u8 whose floats are only cast back to u8 rounds its results itself. */
void fuse_filter_casts(struct compiler *compiler);
