/*
 * 3x3 maxima of planes of bytes, straight from the input to the output. Two rows of results are
 * made together, from left to right: first the maxima down the columns, which the two partly share,
 * and then across, by shifting those in registers. Nothing outside a row is read.
 *
 * A row of padding is replaced by the nearest row, which is in the same window.
 */
#include "kernels/simd/window.h"
#include "kernels/window/parts.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 5,
    /* Hardware is slow to follow four rows at once. Shorter ones are mostly found in the cache. */
    SHORTEST_PREFETCHED_ROW = 256,
    PREFETCH_DISTANCE = 2048,
};

/* Two rows of results, and the input under them from the centre of their first windows. */
struct row_pair {
    char *to[2];
    const char *from[MOST_ROWS];
    /* Known at compile time in every loop. */
    int stride;
    bool is_signed;
    bool streams;
};

/* A vector for each row of the pair. */
struct both {
    vu8 row[2];
};

/* Without a signed maximum it is cheapest to flip the signs on the way in, and on the way out. */
SIMD_INLINE vu8 flip(const struct row_pair *pair, vu8 v)
{
    return pair->is_signed && !HAS_SIGNED_BYTE_MAX ? v ^ 0x80 : v;
}

SIMD_INLINE bool compares_signed(const struct row_pair *pair)
{
    return pair->is_signed && HAS_SIGNED_BYTE_MAX;
}

SIMD_INLINE vu8 larger(const struct row_pair *pair, vu8 a, vu8 b)
{
    return bytes_max(a, b, compares_signed(pair));
}

/* The maxima down a vector of columns, or down one column in every lane. */
SIMD_INLINE struct both fold_down(const struct row_pair *pair, ptrdiff_t at, bool is_one_column)
{
    vu8 v[MOST_ROWS];
    UNROLLED
    for (int i = 0; i < 3 + pair->stride; i++) {
        const char *from = pair->from[i] + at;
        v[i] = flip(pair, is_one_column ? vu8_splat((uint8_t)*from) : vu8_load(from));
    }
    vu8 upper = larger(pair, v[1], v[2]);
    vu8 lower = pair->stride == 1 ? upper : larger(pair, v[2], v[3]);
    struct both both = {{larger(pair, upper, v[0]), larger(pair, lower, v[2 + pair->stride])}};
    /* At stride 1 they are carried round a loop. */
    if (pair->stride == 1)
        both = (struct both){{vu8_untyped(both.row[0]), vu8_untyped(both.row[1])}};
    return both;
}

SIMD_INLINE struct both max_down(const struct row_pair *pair, ptrdiff_t at)
{
    return fold_down(pair, at, false);
}

SIMD_INLINE struct both column(const struct row_pair *pair, ptrdiff_t at)
{
    return fold_down(pair, at, true);
}

SIMD_INLINE struct both padding(const struct row_pair *pair)
{
    vu8 lowest = vu8_splat(lowest_byte(compares_signed(pair)));
    return (struct both){{lowest, lowest}};
}

/* The first row goes last, because a lone row is paired with a made-up one in the same place. */
SIMD_INLINE void store_both(const struct row_pair *pair, ptrdiff_t at, struct both results)
{
    UNROLLED
    for (int i = 1; i >= 0; i--)
        put_result(pair->to[i] + at, flip(pair, results.row[i]), VECTOR_BYTES, pair->streams);
}

SIMD_INLINE void store_across(const struct row_pair *pair, ptrdiff_t at, struct both previous,
                              struct both current, struct both next)
{
    struct both results;
    UNROLLED
    for (int i = 0; i < 2; i++) {
        vu8 left = vu8_preceding(previous.row[i], current.row[i]);
        vu8 right = vu8_following(current.row[i], next.row[i]);
        results.row[i] = larger(pair, larger(pair, left, current.row[i]), right);
    }
    store_both(pair, at, results);
}

/* A row's results, and whether its first and its last window reach into the padding. */
struct row_shape {
    ptrdiff_t outputs;
    bool pads_left;
    bool pads_right;
};

/*
 * For two vectors of each row of input. The pair's new rows are read side by side, but memory is
 * quicker if it is asked for one after the other.
 */
SIMD_INLINE void prefetch_input(const struct row_pair *pair, ptrdiff_t column)
{
    int new_rows = 2 * pair->stride;
    prefetch_run(pair->from[2 + pair->stride] + new_rows * column + PREFETCH_DISTANCE,
                 new_rows * 2 * VECTOR_BYTES);
}

SIMD_INLINE void prefetch_stride1(const struct row_pair *pair, ptrdiff_t at)
{
    prefetch_input(pair, at);
    /* ARM writes whole lines without reading them. */
    if (VECTOR_BYTES > 16 && !pair->streams)
        prefetch_run(pair->to[1] + 2 * at + PREFETCH_DISTANCE, 4 * VECTOR_BYTES);
}

/* The results from `at` to `end`, which are a whole number of vectors apart. */
SIMD_INLINE void run_stride1(const struct row_pair *pair, struct row_shape shape, ptrdiff_t at,
                             ptrdiff_t end)
{
    struct both previous = at == 0 && shape.pads_left ? padding(pair) : column(pair, at - 1);
    struct both current = max_down(pair, at);
    for (; at < end - 2 * VECTOR_BYTES; at += 2 * VECTOR_BYTES) {
        if (shape.outputs >= SHORTEST_PREFETCHED_ROW)
            prefetch_stride1(pair, at);
        struct both second = max_down(pair, at + VECTOR_BYTES);
        struct both third = max_down(pair, at + 2 * VECTOR_BYTES);
        store_across(pair, at, previous, current, second);
        store_across(pair, at + VECTOR_BYTES, current, second, third);
        previous = second;
        current = third;
    }
    if (shape.outputs >= SHORTEST_PREFETCHED_ROW)
        prefetch_stride1(pair, at);
    if (at < end - VECTOR_BYTES) {
        struct both second = max_down(pair, at + VECTOR_BYTES);
        store_across(pair, at, previous, current, second);
        previous = current;
        current = second;
    }
    bool is_padded = end == shape.outputs && shape.pads_right;
    store_across(pair, end - VECTOR_BYTES, previous, current,
                 is_padded ? padding(pair) : column(pair, end));
}

SIMD_INLINE void rows_stride1(const struct row_pair *pair, struct row_shape shape)
{
    run_stride1(pair, shape, 0, shape.outputs & -VECTOR_BYTES);
    if (shape.outputs % VECTOR_BYTES != 0)
        run_stride1(pair, shape, shape.outputs - VECTOR_BYTES, shape.outputs);
}

/* A window is a pair of columns, and the second of the pair before, which `seconds` hands on. */
SIMD_INLINE struct both across_stride2(const struct row_pair *pair, struct both front,
                                       struct both back, struct both *seconds)
{
    struct both results;
    UNROLLED
    for (int i = 0; i < 2; i++) {
        vu8 columns[2];
        vu8_unzip(front.row[i], back.row[i], 1, columns);
        vu8 pairs = bytes_max_pairs(front.row[i], back.row[i], compares_signed(pair));
        results.row[i] = larger(pair, pairs, vu8_preceding(seconds->row[i], columns[1]));
        seconds->row[i] = vu8_untyped(columns[1]);
    }
    return results;
}

SIMD_INLINE void vector_stride2(const struct row_pair *pair, ptrdiff_t at, struct both *seconds)
{
    struct both front = max_down(pair, 2 * at);
    struct both back = max_down(pair, 2 * at + VECTOR_BYTES);
    store_both(pair, at, across_stride2(pair, front, back, seconds));
}

SIMD_INLINE void half_vector_stride2(const struct row_pair *pair, ptrdiff_t at,
                                     struct both *seconds)
{
    struct both front = max_down(pair, 2 * at);
    struct both results = across_stride2(pair, front, front, seconds);
    vu8_store_half(pair->to[1] + at, flip(pair, results.row[1]));
    vu8_store_half(pair->to[0] + at, flip(pair, results.row[0]));
}

/* Where a row ends in padding, a window is a pair, and the first of the pair after. */
SIMD_INLINE void padded_vector_stride2(const struct row_pair *pair, ptrdiff_t at)
{
    struct both front = max_down(pair, 2 * at - 1);
    struct both back = max_down(pair, 2 * at - 1 + VECTOR_BYTES);
    struct both results = padding(pair);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        vu8 columns[2];
        vu8_unzip(front.row[i], back.row[i], 1, columns);
        vu8 pairs = bytes_max_pairs(front.row[i], back.row[i], compares_signed(pair));
        results.row[i] = larger(pair, pairs, vu8_following(columns[0], results.row[i]));
    }
    store_both(pair, at, results);
}

SIMD_INLINE void rows_stride2(const struct row_pair *pair, struct row_shape shape)
{
    ptrdiff_t end = (shape.outputs - shape.pads_right) & -VECTOR_BYTES;
    struct both seconds = shape.pads_left ? padding(pair) : column(pair, -1);
    ptrdiff_t at = 0;
    do {
        if (VECTOR_BYTES > 16 && 2 * shape.outputs >= SHORTEST_PREFETCHED_ROW)
            prefetch_input(pair, 2 * at);
        vector_stride2(pair, at, &seconds);
        at += VECTOR_BYTES;
    } while (at < end);

    ptrdiff_t last = shape.outputs - VECTOR_BYTES;
    if (shape.pads_right) {
        padded_vector_stride2(pair, last);
    } else if (shape.outputs - end == VECTOR_BYTES / 2) {
        half_vector_stride2(pair, end, &seconds);
    } else if (end < shape.outputs) {
        seconds = column(pair, 2 * last - 1);
        vector_stride2(pair, last, &seconds);
    }
}

SIMD_INLINE void max_planes(struct window_block block, struct row_shape shape, int stride,
                            bool is_signed, bool streams)
{
    struct row_pair pair = {.stride = stride, .is_signed = is_signed, .streams = streams};
    int rows = 3 + stride;
    for (ptrdiff_t plane = 0; plane < block.planes; plane++) {
        char *to = block.to.data + plane * block.to_plane_pitch;
        const char *from = block.from.data + plane * block.from_plane_pitch + 1 - block.x.before;
        for (ptrdiff_t y = 0; y < block.y.outputs; y += 2) {
            ptrdiff_t top = y * stride - block.y.before;
            if (__builtin_expect(top >= 0 && top + rows <= block.y.inputs, true)) {
                pair.from[0] = from + top * block.from.pitch;
                UNROLLED
                for (int i = 1; i < rows; i++)
                    pair.from[i] = pair.from[i - 1] + block.from.pitch;
            } else {
                UNROLLED
                for (int i = 0; i < rows; i++)
                    pair.from[i] =
                        from + clamped(top + i, 0, block.y.inputs - 1) * block.from.pitch;
            }
            pair.to[0] = to + y * block.to.pitch;
            pair.to[1] = pair.to[0] + (y + 1 < block.y.outputs ? block.to.pitch : 0);
            if (stride == 1)
                rows_stride1(&pair, shape);
            else
                rows_stride2(&pair, shape);
        }
    }
}

SIMD_INLINE void max_any_planes(const struct window_block *block, struct row_shape shape,
                                bool is_signed, bool streams)
{
    if (block->x.stride == 1 && is_signed)
        max_planes(*block, shape, 1, true, streams);
    else if (block->x.stride == 1)
        max_planes(*block, shape, 1, false, streams);
    else if (is_signed)
        max_planes(*block, shape, 2, true, streams);
    else
        max_planes(*block, shape, 2, false, streams);
}

/* Rows may end within a cache line: when they have no gaps, the next row streams the rest. */
static bool can_stream(const struct window_block *block)
{
    ptrdiff_t places = (ptrdiff_t)block->to.data | block->to.pitch | block->to_plane_pitch;
    return SIMD_STREAMS && (places | block->x.outputs) % VECTOR_BYTES == 0;
}

/* Walking down rows that are far apart would use few sets of the cache, and no prefetcher. */
static bool suits_strips(const struct window_block *block)
{
    return LOADS_BEAT_SHIFTS && block->x.outputs > VECTOR_BYTES &&
           block->x.outputs < SHORTEST_PREFETCHED_ROW &&
           labs(block->from.pitch) < SHORTEST_PREFETCHED_ROW &&
           labs(block->to.pitch) < SHORTEST_PREFETCHED_ROW;
}

bool ISA_SYMBOL(window_max3x3)(const struct window_block *block, bool is_signed, bool streams)
{
    const struct window_axis *x = &block->x;
    if (ISA_SYMBOL(window_max3x3_flat)(block, is_signed))
        return true;
    if (x->outputs < VECTOR_BYTES) {
        ISA_SYMBOL(window_max3x3_narrow)(block, is_signed);
        return true;
    }

    struct row_shape shape = {
        .outputs = x->outputs,
        .pads_left = x->before > 0,
        .pads_right = ends_in_padding(x),
    };
    if (!centres_are_inputs(x) || (x->stride == 2 && x->outputs - shape.pads_right < VECTOR_BYTES))
        return false;
    if (x->stride == 1 && suits_strips(block)) {
        ISA_SYMBOL(window_max3x3_strips)(block, is_signed);
    } else if (streams && can_stream(block)) {
        max_any_planes(block, shape, is_signed, true);
    } else {
        max_any_planes(block, shape, is_signed, false);
    }
    return true;
}
