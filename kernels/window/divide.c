/* Turns the sums of windows into averages. */
#include "kernels/window/parts.h"

enum method {
    BY_COLUMN,
    BY_CONSTANT,
    /* Exact for a power of two, and much quicker on ARM. */
    BY_RECIPROCAL,
};

SIMD_INLINE vu8 quotient(const char *from, enum td_dtype dtype, const float *divisors, ptrdiff_t at,
                         vf32 factor, enum method method)
{
    vi32 lanes = load_lanes(from + at * element_size(dtype), dtype);
    vf32 sums = dtype == TD_F32 ? (vf32)lanes : vf32_from_i32(lanes);
    if (method == BY_RECIPROCAL)
        return (vu8)vf32_multiply(sums, factor);
    if (method == BY_COLUMN)
        factor = vf32_multiply(vf32_load(divisors + at), factor);
    return (vu8)vf32_divide(sums, factor);
}

SIMD_INLINE void divide_rows(struct window_band band, enum td_dtype dtype, const float *divisors,
                             float scalar, enum method method, bool streams)
{
    vf32 factor = vf32_splat(scalar);
    ptrdiff_t last_at = piece_start(band.width, LANES_32, band.width);
    for (ptrdiff_t y = 0; y < band.row_count; y++) {
        char *to = rows_skip(band.to, y).data;
        const char *from = rows_skip(band.from, y).data;
        vu8 short_row;
        if (dtype == TD_F32 && band.width < LANES_32) {
            short_row = vu8_load_partial(from, (size_t)band.width * sizeof(float));
            from = (const char *)&short_row;
        }
        /* The last vector overlaps the one before, so it is read first. */
        vu8 last = quotient(from, dtype, divisors, last_at, factor, method);
        for (ptrdiff_t at = 0; at < last_at; at += LANES_32)
            put_result(to + at * 4, quotient(from, dtype, divisors, at, factor, method),
                       VECTOR_BYTES, streams);
        put_result(to + last_at * 4, last, band.width * 4, streams);
    }
}

SIMD_INLINE void divide_sums(const struct division *division, enum td_dtype dtype)
{
    struct window_band band = division->band;
    int32_t factor = division->factor;
    if (division->divisors) {
        divide_rows(band, dtype, division->divisors, (float)factor, BY_COLUMN, division->streams);
        return;
    }
    if (band.to.pitch == band.width * 4 && band.from.pitch == band.width * element_size(dtype)) {
        band.width *= band.row_count;
        band.row_count = 1;
    }
    if ((factor & (factor - 1)) == 0)
        divide_rows(band, dtype, NULL, 1 / (float)factor, BY_RECIPROCAL, division->streams);
    else
        divide_rows(band, dtype, NULL, (float)factor, BY_CONSTANT, division->streams);
}

void ISA_SYMBOL(window_divide)(const struct division *division)
{
    if (division->dtype == TD_F32)
        divide_sums(division, TD_F32);
    else if (division->dtype == TD_I16)
        divide_sums(division, TD_I16);
    else
        divide_sums(division, TD_U16);
}
