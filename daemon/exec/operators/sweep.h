/* Maxima or sums of the windows along one axis, whose elements are whole rows. */
#pragma once

#include "kernels/window/window.h"

struct sweep {
    /* For the source's dtype, and for the result's. */
    fold_kernel *fold_source;
    fold_kernel *fold_partial;
    struct rows to;
    struct rows from;
    /* Of a row: in elements, and in bytes of results. */
    ptrdiff_t width;
    ptrdiff_t row_bytes;
    /* `before` may be negative here. */
    struct window_axis axis;
    /* If the window is longer than POOL_DIRECT_TAPS: room for a row for each input and padding. */
    char *level;
};

void sweep_windows(const struct sweep *sweep);
