/*
 * Resizing and colour conversion, a row at a time.
 *
 * A resized row is made in two steps. Its source rows are blended into one row of wider numbers,
 * which is plain contiguous arithmetic. That row's columns are then blended through a gather: a
 * table, made once for all rows, of the shuffles that bring each result's source to its lane. A
 * table can say any ratio and any number of channels, so none of them is a slow special case.
 */
#pragma once

#include "kernels/image/axis.h"
#include "proto/dtype.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    /* Pads tables to a multiple of this many elements, and blended rows by this many bytes. */
    IMAGE_PADDING = 128,
    /* With more on an axis, rounding could add up to half a level in that precision. */
    IMAGE_FIXED_TAPS = 24,
    IMAGE_FLOAT_TAPS = 64,
    IMAGE_FLOAT_TAPS_OF_BYTES = 4096,
};

/* What blending computes in. The value is its size. */
enum image_precision {
    /* For u8 alone: 16 bits, of which 7 are a fraction. Weights have 15. */
    IMAGE_FIXED = 2,
    IMAGE_FLOAT = 4,
    IMAGE_DOUBLE = 8,
};

/* Takes `count` elements of `size` bytes from a row. No run starts before the one before it. */
struct image_gather {
    int size;
    int count;
    /* They come in runs of this many neighbours, of 64 bytes at most. A blend's runs are 1. */
    int run;
    /* How much of the row may be read. */
    int source_bytes;

    /* plan_gather() fills in the rest. */
    int piece;
    const int32_t *starts;
    const uint8_t *index;
};

/* Each result element's first tap, and the weights of its taps, in the precision of the row. */
struct image_columns {
    struct image_gather gather;
    int taps;
    /* From one tap to the next. */
    int tap_bytes;
    /* An element has `taps` taps or one fewer, so only these three weights vary along a row. */
    const void *first_weights;
    const void *penultimate_weights;
    const void *last_weights;
    double body_weight;
};

/* The rows that one row of results is blended from. Pitches count bytes. */
struct image_rows {
    const void *first;
    enum td_dtype dtype;
    ptrdiff_t pitch;
    /* From these to the rows that come next, which are prefetched. */
    ptrdiff_t ahead;
};

/* Rows of results, each the mean of a square of the source. Pitches count bytes. */
struct image_squares {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_pitch;
    ptrdiff_t from_pitch;
    ptrdiff_t rows;
    ptrdiff_t columns;
    enum td_dtype dtype;
    int channels;
    int side;
};

enum yuv_packing {
    /* Planes of Y, and of U and V alternating. */
    YUV_NV12,
    YUV_NV21,
    /* Planes of Y, of U and of V. */
    YUV_I420,
    YUV_YUYV,
    /* Three planes, with a U and a V for every pixel: what gathering columns leaves. */
    YUV_444,
};

/* Where an even pixel's samples are. */
struct yuv_row {
    enum yuv_packing packing;
    const uint8_t *y;
    const uint8_t *u;
    const uint8_t *v;
    /* How many bytes further on a later row's are, for prefetching. */
    ptrdiff_t luma_ahead;
    ptrdiff_t chroma_ahead;
};

/* The factors count 2^-13, and are even. The bias, in 2^-5, is what a Y of 128 gives. */
struct yuv_matrix {
    int16_t lowest_y;
    int16_t bias;
    int16_t y;
    int16_t red_v;
    int16_t green_u;
    int16_t green_v;
    int16_t blue_u;
};

struct image_kernels {
    /*
     * Completes a gather from its elements' byte offsets. `memory` is aligned to 64 bytes, and has
     * `size + 4` bytes for each element of the padded count. Returns how many it used.
     */
    size_t (*plan_gather)(struct image_gather *gather, const int32_t *offsets, void *memory);
    void (*gather)(void *to, const void *from, const struct image_gather *gather);

    /* Blends `taps->count` rows of `count` elements into a padded row. */
    void (*blend_rows)(void *to, enum image_precision precision, const struct image_rows *from,
                       const struct image_taps *taps, ptrdiff_t count);
    /* The same from u8 to IMAGE_FIXED, where each element is the mean of two neighbours. */
    void (*blend_row_pairs)(void *to, const struct image_rows *from, const struct image_taps *taps,
                            ptrdiff_t count);
    /* From a padded row. Writes u8 for IMAGE_FIXED, and else keeps the precision. */
    void (*blend_columns)(void *to, const void *from, const struct image_columns *columns);
    /* The same for pixels of many floats, with no table. The row starts at `taps[0].first`. */
    void (*blend_pixels)(void *to, const void *from, const struct image_taps *taps, ptrdiff_t count,
                         ptrdiff_t channels);
    /* Rounds a padded row of floats as a cast does, or of doubles within the dtype's range. */
    void (*round_row)(void *to, enum td_dtype dtype, const void *from,
                      enum image_precision precision, ptrdiff_t count);

    /* False, with nothing done, unless image_has_squares() and a row fills a vector. */
    bool (*average_squares)(const struct image_squares *squares);

    /* Converts `count` pixels, from the one that is `skip` (0 or 1) after the row's. */
    void (*yuv_to_rgb)(uint8_t *to, const struct yuv_row *row, const struct yuv_matrix *matrix,
                       int skip, ptrdiff_t count);
};

static inline bool image_has_squares(enum td_dtype dtype, int64_t side, int64_t channels)
{
    if (dtype == TD_U8 && (channels == 1 || channels == 3))
        return side == 2 || side == 4;
    return side == 2 && (dtype == TD_U8 ? channels == 4 : dtype == TD_F32 && channels == 1);
}

static inline size_t image_padded(size_t count)
{
    return (count + IMAGE_PADDING - 1) / IMAGE_PADDING * IMAGE_PADDING;
}

/* Rounds a number that is not negative to 15 bits of fraction. */
static inline int32_t image_q15(double x)
{
    return ((int32_t)(x * 65536) + 1) / 2;
}

/* A weight for IMAGE_FIXED. */
static inline int16_t image_fixed_weight(double weight)
{
    int32_t rounded = image_q15(weight);
    return (int16_t)(rounded < INT16_MAX ? rounded : INT16_MAX);
}
