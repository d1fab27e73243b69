/*
 * Arithmetic on memory that the caller provides: no threads, no allocation, no system calls.
 * The same sources are compiled for each instruction set, and each build exports one table.
 */
#pragma once

#include "kernels/view.h"

struct kernels {
    const char *name;
    /* Copies between views of one shape and dtype that share no byte. Any strides will do. */
    void (*copy)(const struct view *to, const struct view *from);
    const struct map_kernels *map;
    const struct window_kernels *window;
    const struct image_kernels *image;
    const struct reduce_kernels *reduce;
};

/* The tables that this processor can run, fastest first; NULL past the last. */
const struct kernels *kernels_available(int index);
