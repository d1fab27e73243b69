/*
 * Halves or quarters an image in one step: each result is the mean of a square. Narrow boxes go
 * through the blends of rows and columns, and must get the same bits. For u8 those are exact at
 * these two ratios, and for f32 this takes the same steps.
 */
#include "kernels/image/internal.h"

enum {
    MOST_CHANNELS = 4,
};

/* For each channel, the sums of `side` rows of a vector of pixels, in pairs. */
SIMD_INLINE void add_pairs_down(vi16 sums[], const uint8_t *from, ptrdiff_t pitch, int side,
                                int channels)
{
    UNROLLED
    for (int row = 0; row < side; row++) {
        vu8 planes[MOST_CHANNELS];
        if (channels == 1)
            planes[0] = vu8_load(from + row * pitch);
        else
            vu8_load_separated(from + row * pitch, channels, 1, planes);
        UNROLLED
        for (int i = 0; i < channels; i++)
            sums[i] = row == 0 ? vi16_pair_sums(planes[i]) : vi16_add_pairs(sums[i], planes[i]);
    }
}

/* A vector of result pixels. */
SIMD_INLINE void average_vector(uint8_t *to, const uint8_t *from, ptrdiff_t pitch, int side,
                                int channels)
{
    vi16 sums[4][MOST_CHANNELS];
    UNROLLED
    for (int part = 0; part < side; part++)
        add_pairs_down(sums[part], from + part * channels * VECTOR_BYTES, pitch, side, channels);

    vu8 planes[MOST_CHANNELS];
    UNROLLED
    for (int i = 0; i < channels; i++) {
        planes[i] = side == 2 ? vu8_pack_rounded(sums[0][i], sums[1][i], 2)
                              : vu8_pack_rounded(vi16_add_neighbours(sums[0][i], sums[1][i]),
                                                 vi16_add_neighbours(sums[2][i], sums[3][i]), 4);
    }
    if (channels == 1)
        vu8_store(to, planes[0]);
    else
        vu8_store_interleaved(to, channels, 1, planes);
}

SIMD_INLINE vf32 mean_of_two(vu8 a, vu8 b)
{
    vf32 half = vf32_splat(0.5f);
    return vf32_add(vf32_multiply((vf32)a, half), vf32_multiply((vf32)b, half));
}

SIMD_INLINE void halve_floats(uint8_t *to, const uint8_t *from, ptrdiff_t pitch)
{
    vu8 columns[2];
    UNROLLED
    for (int i = 0; i < 2; i++, from += VECTOR_BYTES)
        columns[i] = (vu8)mean_of_two(vu8_load(from), vu8_load(from + pitch));
    vu8_unzip(columns[0], columns[1], 4, columns);
    vf32_store(to, mean_of_two(columns[0], columns[1]));
}

/* Hardware is slow to notice several short streams at once. */
SIMD_INLINE void prefetch_below(const uint8_t *from, ptrdiff_t pitch, int side, ptrdiff_t bytes)
{
    UNROLLED
    for (int row = side; row < 2 * side; row++)
        prefetch_run(from + row * pitch, (int)bytes);
}

SIMD_INLINE void average_vectors(uint8_t *to, const uint8_t *from, ptrdiff_t pitch, ptrdiff_t count,
                                 enum td_dtype dtype, int side, int channels)
{
    ptrdiff_t step = channels * VECTOR_BYTES;
    for (const uint8_t *end = to + count * step; to != end; to += step, from += side * step) {
        prefetch_below(from, pitch, side, side * step);
        if (dtype == TD_F32)
            halve_floats(to, from, pitch);
        else
            average_vector(to, from, pitch, side, channels);
    }
}

SIMD_INLINE void average_rows(struct image_squares squares, enum td_dtype dtype, int side,
                              int channels)
{
    ptrdiff_t plane_bytes = squares.columns * element_size(dtype);
    ptrdiff_t last_at = (plane_bytes - VECTOR_BYTES) * channels;
    for (ptrdiff_t y = 0; y < squares.rows; y++) {
        const uint8_t *from = squares.from + y * side * squares.from_pitch;
        uint8_t *to = squares.to + y * squares.to_pitch;
        average_vectors(to, from, squares.from_pitch, plane_bytes / VECTOR_BYTES, dtype, side,
                        channels);
        /* The last vector overlaps the one before. */
        if (plane_bytes % VECTOR_BYTES != 0)
            average_vectors(to + last_at, from + side * last_at, squares.from_pitch, 1, dtype, side,
                            channels);
    }
}

bool ISA_SYMBOL(image_average_squares)(const struct image_squares *squares)
{
    if (!image_has_squares(squares->dtype, squares->side, squares->channels) ||
        squares->columns * element_size(squares->dtype) < VECTOR_BYTES)
        return false;
    if (squares->dtype == TD_F32)
        average_rows(*squares, TD_F32, 2, 1);
    else if (squares->side == 4 && squares->channels == 1)
        average_rows(*squares, TD_U8, 4, 1);
    else if (squares->side == 4)
        average_rows(*squares, TD_U8, 4, 3);
    else if (squares->channels == 1)
        average_rows(*squares, TD_U8, 2, 1);
    else if (squares->channels == 3)
        average_rows(*squares, TD_U8, 2, 3);
    else
        average_rows(*squares, TD_U8, 2, 4);
    return true;
}
