/*
 * Weighted sums over a band that has its border in place. Channels stay interleaved, so the next
 * tap is a pixel away. Products are added in the row-major order of the weights.
 *
 * The 3x3 loop walks down narrow strips. Each row is loaded once, and goes into the three
 * outputs that it belongs to.
 */
#include "kernels/simd/window.h"
#include "kernels/window/parts.h"

enum {
    /* Independent vectors that share each weight. */
    GROUP = 4,
#if defined(ISA_NEON) && defined(__aarch64__)
    /* There are registers for more, and cores that wait for each load. */
    WIDEST_GROUP = 8,
#else
    WIDEST_GROUP = GROUP,
#endif
    /* Where stores can go past the cache, a strip is a whole cache line. */
    STRIP_VECTORS = VECTOR_BYTES > 16 ? CACHE_LINE / VECTOR_BYTES : 1,
};

/* Adds one row of input to the outputs from `first` to `last`, which lie below each other. */
SIMD_INLINE void add_products(const struct correlation *correlation, const float *from,
                              ptrdiff_t row, vf32 sums[][WIDEST_GROUP], int first, int last,
                              int count)
{
    for (ptrdiff_t column = 0; column < correlation->width; column++) {
        vf32 inputs[WIDEST_GROUP];
        UNROLLED
        for (int i = 0; i < count; i++)
            inputs[i] = (vf32)vu8_load_once(from + column * correlation->channels + i * LANES_32);
        UNROLLED
        for (int output = first; output <= last; output++) {
            vf32 weight =
                vf32_splat(correlation->weights[(row - output) * correlation->width + column]);
            UNROLLED
            for (int i = 0; i < count; i++)
                sums[output][i] = vf32_add(sums[output][i], vf32_multiply(inputs[i], weight));
        }
    }
}

/* `count` vectors in each of one or two rows, which share their loads. */
SIMD_INLINE void correlate_vectors(const struct correlation *correlation, ptrdiff_t y, ptrdiff_t at,
                                   int rows, int count)
{
    const struct window_band *band = &correlation->band;
    /* Adding to -0 changes nothing, so this agrees with the 3x3 loop to the bit. */
    vf32 sums[2][WIDEST_GROUP];
    UNROLLED
    for (int i = 0; i < count; i++)
        sums[0][i] = sums[1][i] = vf32_splat(-0.0f);

    const float *from = (const float *)rows_skip(band->from, y).data + at;
    ptrdiff_t stride = band->from.pitch / 4;
    ptrdiff_t height = correlation->height;
    add_products(correlation, from, 0, sums, 0, 0, count);
    for (ptrdiff_t row = 1; row < height; row++)
        add_products(correlation, from + row * stride, row, sums, 0, rows - 1, count);
    if (rows == 2)
        add_products(correlation, from + height * stride, height, sums, 1, 1, count);

    ptrdiff_t bytes = count == 1 ? band->width * 4 : VECTOR_BYTES;
    UNROLLED
    for (int row = 0; row < rows; row++) {
        char *to = rows_skip(band->to, y + row).data + at * 4;
        UNROLLED
        for (int i = 0; i < count; i++)
            put_result(to + i * VECTOR_BYTES, (vu8)sums[row][i], bytes,
                       count > 1 && correlation->streams);
    }
}

SIMD_INLINE void correlate_rows(const struct correlation *correlation, int count)
{
    const struct window_band *band = &correlation->band;
    ptrdiff_t piece = count * LANES_32;
    for (ptrdiff_t y = 0; y < band->row_count; y += 2) {
        for (ptrdiff_t next = 0; next < band->width; next += piece) {
            ptrdiff_t at = piece_start(next, piece, band->width);
            if (y + 1 < band->row_count)
                correlate_vectors(correlation, y, at, 2, count);
            else
                correlate_vectors(correlation, y, at, 1, count);
        }
    }
}

/* sums[i] has the first i + 1 rows of an output. Adding a row completes sums[2]. */
SIMD_INLINE void add_row(vf32 sums[3], const char *from, ptrdiff_t channels, const vf32 weights[9])
{
    sums[2] = sums[1];
    sums[1] = sums[0];
    UNROLLED
    for (int column = 0; column < 3; column++) {
        vf32 v = (vf32)vu8_load_once(from + column * channels * 4);
        UNROLLED
        for (int row = 0; row < 3; row++) {
            vf32 product = vf32_multiply(v, weights[3 * row + column]);
            sums[row] = row == 0 && column == 0 ? product : vf32_add(sums[row], product);
        }
    }
}

SIMD_INLINE void add_strip_row(vf32 sums[][3], const char *from, ptrdiff_t channels,
                               const vf32 weights[9], int vectors)
{
    UNROLLED
    for (int i = 0; i < vectors; i++)
        add_row(sums[i], from + i * VECTOR_BYTES, channels, weights);
}

SIMD_INLINE void correlate3x3(const struct correlation *correlation, int vectors)
{
    const struct window_band band = correlation->band;
    const ptrdiff_t channels = correlation->channels;
    const bool streams = VECTOR_BYTES > 16 && correlation->streams;
    vf32 weights[9];
    UNROLLED
    for (int i = 0; i < 9; i++)
        weights[i] = vf32_splat(correlation->weights[i]);
    for (ptrdiff_t next = 0; next < band.width; next += vectors * LANES_32) {
        ptrdiff_t at = piece_start(next, vectors * LANES_32, band.width) * 4;
        vf32 sums[STRIP_VECTORS][3] = {0};
        add_strip_row(sums, band.from.data + at, channels, weights, vectors);
        add_strip_row(sums, rows_skip(band.from, 1).data + at, channels, weights, vectors);
        for (ptrdiff_t y = 0; y < band.row_count; y++) {
            const char *from = rows_skip(band.from, y + 2).data + at;
            char *to = rows_skip(band.to, y).data + at;
            add_strip_row(sums, from, channels, weights, vectors);
            prefetch_if_wide(from + 4 * CACHE_LINE);
            if (!streams)
                prefetch_if_wide(to + 4 * CACHE_LINE);
            UNROLLED
            for (int i = 0; i < vectors; i++)
                put_result(to + i * VECTOR_BYTES, (vu8)sums[i][2], VECTOR_BYTES, streams);
        }
    }
}

void ISA_SYMBOL(window_correlate)(const struct correlation *correlation)
{
    bool is_3x3 = correlation->height == 3 && correlation->width == 3;
    if (is_3x3 && correlation->band.width >= STRIP_VECTORS * LANES_32)
        correlate3x3(correlation, STRIP_VECTORS);
    else if (is_3x3 && correlation->band.width >= LANES_32)
        correlate3x3(correlation, 1);
    else if (correlation->band.width >= WIDEST_GROUP * LANES_32)
        correlate_rows(correlation, WIDEST_GROUP);
    else if (correlation->band.width >= GROUP * LANES_32)
        correlate_rows(correlation, GROUP);
    else
        correlate_rows(correlation, 1);
}
