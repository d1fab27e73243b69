/*
 * A colour conversion's inputs are planes of bytes, of rank 2. The first holds Y, and for YUYV
 * everything. The second holds chroma, and is the same frame: for I420, cut into half rows.
 */
#pragma once

#include "daemon/compiler/graph.h"
#include "kernels/image/image.h"

struct yuv_parameters {
    int16_t packing;
    struct yuv_matrix matrix;
};

/* The bytes from one pixel's Y to the next. */
static inline int yuv_luma_step(enum yuv_packing packing)
{
    return packing == YUV_YUYV ? 2 : 1;
}

/* The bytes from one pair of pixels' U to the next. */
static inline int yuv_chroma_step(enum yuv_packing packing)
{
    if (packing == YUV_I420)
        return 1;
    return packing == YUV_YUYV ? 4 : 2;
}

/* A box of a plane. */
static inline struct box yuv_box(int64_t top, int64_t rows, int64_t left, int64_t columns)
{
    return (struct box){.rank = 2, .start = {top, left}, .count = {rows, columns}, .step = {1, 1}};
}

/* A box of the result, with all three channels. */
static inline struct box yuv_whole_pixels(const struct box *box)
{
    struct box pixels = *box;
    pixels.start[2] = 0;
    pixels.count[2] = 3;
    pixels.step[2] = 1;
    return pixels;
}

static inline bool yuv_skips_pixels(const struct box *box)
{
    return box->step[0] > 1 || box->step[1] > 1;
}
