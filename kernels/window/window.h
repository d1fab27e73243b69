/*
 * The arithmetic of sliding windows. Pools of any geometry are put together from folds and picks;
 * 3x3 windows on bytes, which are most of the work in practice, have loops of their own.
 *
 * `streams` says that the rows of results are whole cache lines, and may be written past the cache.
 */
#pragma once

#include "kernels/view.h"

enum {
    /* How far past the end of a scratch array a kernel may read. */
    WINDOW_SLACK_BYTES = 512,
};

static inline ptrdiff_t lesser(ptrdiff_t a, ptrdiff_t b)
{
    return a < b ? a : b;
}

static inline ptrdiff_t clamped(ptrdiff_t x, ptrdiff_t lowest, ptrdiff_t highest)
{
    return x < lowest ? lowest : lesser(x, highest);
}

/* Rows of elements with no gaps. The pitch counts bytes. */
struct rows {
    char *data;
    ptrdiff_t pitch;
};

static inline struct rows rows_skip(struct rows rows, ptrdiff_t count)
{
    return (struct rows){rows.data + count * rows.pitch, rows.pitch};
}

/* `row_count` rows of `width` results. */
struct window_band {
    struct rows to;
    struct rows from;
    ptrdiff_t row_count;
    ptrdiff_t width;
};

/*
 * Each result combines, in order, `taps` elements that lie `tap_pitch` bytes apart. With no taps it
 * is the value that changes no other. Each result may replace its first tap.
 */
struct fold {
    struct window_band band;
    ptrdiff_t tap_pitch;
    int taps;
    /* Start from what the results hold. */
    bool accumulate;
    bool streams;
};

typedef void fold_kernel(const struct fold *fold);

/* Moves a row of exact sums of bytes down by one row. `previous` is scratch, and may be `to`. */
struct slide {
    char *to;
    const char *previous;
    const char *entering;
    const char *leaving;
    ptrdiff_t width;
    bool is_signed;
    /* Sums have 16 bits, and else are f32. */
    bool is_short;
};

/* Turns sums of f32, i16 or u16 into averages. f32 may be in place; the others are scratch. */
struct division {
    struct window_band band;
    enum td_dtype dtype;
    /* The divisor is this, times the element of the scratch row `divisors` if there is one. */
    int32_t factor;
    const float *divisors;
    bool streams;
};

/* One axis of a block. Output i's window starts at input `i * stride - before`. */
struct window_axis {
    ptrdiff_t size;
    ptrdiff_t stride;
    ptrdiff_t before;
    ptrdiff_t inputs;
    ptrdiff_t outputs;
};

/* Planes of [H, W, channels] in which each row is packed. Pitches count bytes. */
struct window_block {
    struct rows to;
    struct rows from;
    ptrdiff_t to_plane_pitch;
    ptrdiff_t from_plane_pitch;
    ptrdiff_t planes;
    ptrdiff_t channels;
    struct window_axis y;
    struct window_axis x;
};

/* The axis of only `count` of the outputs, from `first`. It keeps all the inputs. */
static inline struct window_axis window_axis_part(struct window_axis axis, ptrdiff_t first,
                                                  ptrdiff_t count)
{
    axis.before -= first * axis.stride;
    axis.outputs = lesser(count, axis.outputs - first);
    return axis;
}

/* One plane of a block. */
static inline struct window_block window_plane(struct window_block block, ptrdiff_t plane)
{
    block.to.data += plane * block.to_plane_pitch;
    block.from.data += plane * block.from_plane_pitch;
    block.planes = 1;
    return block;
}

/* At most `count` rows of a block's results, from `first`. */
static inline struct window_block window_rows(struct window_block block, ptrdiff_t first,
                                              ptrdiff_t count)
{
    block.y = window_axis_part(block.y, first, count);
    block.to = rows_skip(block.to, first);
    return block;
}

/* Correlates a band that already has its border. Rows shorter than a vector must be scratch. */
struct correlation {
    struct window_band band;
    ptrdiff_t channels;
    ptrdiff_t height;
    ptrdiff_t width;
    const float *weights;
    bool streams;
};

/* 3x3 weights that are whole multiples of one unit, so few that sums of u8 fit in i16. */
struct whole_weights {
    int16_t multiples[9];
    float unit;
};

struct window_kernels {
    int vector_bytes;
    /* By the source's dtype. Maxima keep it, and sums are f32. */
    fold_kernel *fold_max[TD_DTYPE_COUNT];
    fold_kernel *fold_sum[TD_DTYPE_COUNT];
    /* Sums in 16 bits, of bytes and of such sums. */
    fold_kernel *fold_short_sum[TD_DTYPE_COUNT];
    /* For f32 with no NaN and no -0. NULL where it would be no quicker. */
    fold_kernel *fold_ordinary_max;
    /* Whether f32 is such. It may say no of short rows. */
    bool (*are_ordinary)(struct rows rows, ptrdiff_t row_count, ptrdiff_t width);
    void (*slide)(const struct slide *slide);
    /* Copies every `step`th pixel out of scratch. The band's width counts pixels. */
    void (*pick)(const struct window_band *band, ptrdiff_t step, ptrdiff_t pixel_bytes);
    void (*divide)(const struct division *division);
    /*
     * For one channel of i8 or u8, where both strides are 1 or both are 2. False, with nothing
     * done, for a few rare paddings. Its rows need not be whole lines: it tests them.
     */
    bool (*max3x3)(const struct window_block *block, bool is_signed, bool streams);
    /* From f32. */
    void (*correlate)(const struct correlation *correlation);
    /* From u8. */
    void (*correlate_whole)(const struct correlation *correlation,
                            const struct whole_weights *weights);
    /* The same, rounded to u8. False, with nothing done, for all but the two usual blurs. */
    bool (*blur)(const struct correlation *correlation, const struct whole_weights *weights);
};
