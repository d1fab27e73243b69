/* Turns the sums of windows into averages. */
#include "kernels/window/parts.h"

enum method {
    BY_COLUMN,
    BY_CONSTANT,
    /* Exact for a power of two, and much quicker on ARM. */
    BY_RECIPROCAL,
};

SIMD_INLINE vu8 quotient(vu8 sums, const float *divisors, ptrdiff_t at, vf32 factor,
                         enum method method)
{
    if (method == BY_RECIPROCAL)
        return (vu8)vf32_multiply((vf32)sums, factor);
    if (method == BY_COLUMN)
        factor = vf32_multiply(vf32_load(divisors + at), factor);
    return (vu8)vf32_divide((vf32)sums, factor);
}

SIMD_INLINE void divide_rows(struct rows sums, ptrdiff_t row_count, ptrdiff_t width,
                             const float *divisors, float scalar, enum method method)
{
    vf32 factor = vf32_splat(scalar);
    ptrdiff_t last_at = piece_start(width, LANES_32, width);
    for (ptrdiff_t y = 0; y < row_count; y++) {
        float *row = (float *)rows_skip(sums, y).data;
        /* The last vector overlaps the one before, so it is read first. */
        vu8 last = width < LANES_32 ? vu8_load_partial(row, (size_t)width * sizeof *row)
                                    : vu8_load(row + last_at);
        for (ptrdiff_t at = 0; at < last_at; at += LANES_32)
            vu8_store(row + at, quotient(vu8_load(row + at), divisors, at, factor, method));
        store_at_most((char *)(row + last_at), quotient(last, divisors, last_at, factor, method),
                      width * 4);
    }
}

void ISA_SYMBOL(window_divide)(struct rows sums, ptrdiff_t row_count, ptrdiff_t width,
                               const float *divisors, int32_t factor)
{
    if (divisors) {
        divide_rows(sums, row_count, width, divisors, (float)factor, BY_COLUMN);
        return;
    }
    if (sums.pitch == width * 4) {
        width *= row_count;
        row_count = 1;
    }
    if ((factor & (factor - 1)) == 0)
        divide_rows(sums, row_count, width, NULL, 1 / (float)factor, BY_RECIPROCAL);
    else
        divide_rows(sums, row_count, width, NULL, (float)factor, BY_CONSTANT);
}
