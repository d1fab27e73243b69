/*
 * Arithmetic on memory that the caller provides: no threads, no allocation, no system calls.
 * The same sources are compiled for each instruction set, and each build exports one table.
 */
#pragma once

#include "kernels/view.h"

enum {
    MERGE_LEAST_PIXELS = 64,
};

/* Makes pixels out of 2 to 4 planes, or out of pixels of three channels and a plane. All are
 * packed. */
struct merge_job {
    char *to;
    const char *pieces[4];
    int piece_count;
    int channels;
    /* Of an element, in bytes. */
    int size;
    /* At least MERGE_LEAST_PIXELS. */
    ptrdiff_t pixels;
    /* Whether to write past the cache. */
    bool streams;
};

/* Memory that a kernel may overwrite, aligned to a cache line. */
struct spare_memory {
    char *data;
    size_t bytes;
};

struct kernels {
    const char *name;
    /* Copies between views of one shape and dtype that share no byte. Any strides will do. */
    void (*copy)(const struct view *to, const struct view *from);
    /* The same, for a destination that is too large to stay in the cache. Neither is in `spare`. */
    void (*stream)(const struct view *to, const struct view *from, struct spare_memory spare);
    void (*merge)(const struct merge_job *job);
    /* Makes visible to other threads whatever any kernel has written past the cache. */
    void (*fence)(void);
    const struct map_kernels *map;
    const struct window_kernels *window;
    const struct image_kernels *image;
    const struct reduce_kernels *reduce;
};

/* The tables that this processor can run, fastest first; NULL past the last. */
const struct kernels *kernels_available(int index);
