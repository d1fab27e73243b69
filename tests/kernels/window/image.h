/* Batches of images in either layout, for the tests of pools and filters. */
#pragma once

#include "tests/kernels/harness.h"

/* [planes, height, width], with one more axis if `channels` is not 0. */
struct image_shape {
    int64_t planes;
    int64_t height;
    int64_t width;
    int64_t channels;
};

struct image_place {
    int64_t plane;
    int64_t y;
    int64_t x;
    int64_t channel;
};

/* A window operation, and how to compute one element of it plainly. */
struct window_case {
    /* The right-hand side of a statement. It reads `x`, and `w` if there are weights. */
    char expression[160];
    struct image_shape shape;
    enum td_dtype dtype;
    bool special_values;
    const struct tensor *weights;
    struct image_shape result_shape;
    enum td_dtype result_dtype;
    /* Sets how far the result may be from what it returns. */
    double (*reference)(const struct window_case *test, const double *x, struct image_place place,
                        double *tolerance);
    const void *context;
};

const char *image_layout(struct image_shape shape);
int64_t image_index(struct image_shape shape, struct image_place place);

/* Narrow or wide, planar or interleaved, with a few thousand elements at most. */
struct image_shape image_random_shape(uint64_t *random);

/*
 * On every instruction set, the whole result matches the reference, and a random crop of it,
 * computed on its own, matches the whole to the bit.
 */
void check_window_case(uint64_t *random, const struct window_case *test);
