/*
 * Weighted sums over a band that has its border in place. Channels stay interleaved, so the next
 * tap is a pixel away. Products are added in the row-major order of the weights.
 *
 * The 3x3 loop walks down strips one vector wide. Each row is loaded once, and goes into the three
 * outputs that it belongs to.
 */
#include "kernels/simd/window.h"
#include "kernels/window/parts.h"

enum {
    /* Independent vectors that share each weight. */
    GROUP = 4,
};

/* Adds one row of input to the outputs from `first` to `last`, which lie below each other. */
SIMD_INLINE void add_products(const struct correlation *correlation, const float *from,
                              ptrdiff_t row, vf32 sums[][GROUP], int first, int last, int count)
{
    for (ptrdiff_t column = 0; column < correlation->width; column++) {
        vf32 inputs[GROUP];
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
    vf32 sums[2][GROUP];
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
            store_at_most(to + i * VECTOR_BYTES, (vu8)sums[row][i], bytes);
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

static void correlate3x3(struct window_band band, ptrdiff_t channels, const float *scalars)
{
    vf32 weights[9];
    UNROLLED
    for (int i = 0; i < 9; i++)
        weights[i] = vf32_splat(scalars[i]);
    for (ptrdiff_t next = 0; next < band.width; next += LANES_32) {
        ptrdiff_t at = piece_start(next, LANES_32, band.width) * 4;
        vf32 sums[3] = {0};
        add_row(sums, band.from.data + at, channels, weights);
        add_row(sums, rows_skip(band.from, 1).data + at, channels, weights);
        for (ptrdiff_t y = 0; y < band.row_count; y++) {
            add_row(sums, rows_skip(band.from, y + 2).data + at, channels, weights);
            prefetch_if_wide(rows_skip(band.from, y + 2).data + at + 4 * CACHE_LINE);
            prefetch_if_wide(rows_skip(band.to, y).data + at + 4 * CACHE_LINE);
            vf32_store(rows_skip(band.to, y).data + at, sums[2]);
        }
    }
}

void ISA_SYMBOL(window_correlate)(const struct correlation *correlation)
{
    bool is_3x3 = correlation->height == 3 && correlation->width == 3;
    if (is_3x3 && correlation->band.width >= LANES_32)
        correlate3x3(correlation->band, correlation->channels, correlation->weights);
    else if (correlation->band.width >= GROUP * LANES_32)
        correlate_rows(correlation, GROUP);
    else
        correlate_rows(correlation, 1);
}
