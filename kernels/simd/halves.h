/*
 * A core keeps more cache lines in flight for two streams than for one. So a loop that takes the
 * halves of a long run in turn reads it a tenth to a quarter faster. That is measured only with
 * AVX2, and a Cortex-A53 follows just two streams in all.
 */
#pragma once

#include "kernels/simd/simd.h"

enum {
    READS_IN_HALVES = VECTOR_BYTES == 32,
    /* Shorter halves end before hardware has learnt to follow them. */
    LEAST_HALVED_PIECES = 128,
};

/* Where the second half of `count`, a whole number of pieces, starts. 0 if halves would not pay. */
SIMD_INLINE size_t second_half(size_t count, size_t piece)
{
    if (!READS_IN_HALVES || count < LEAST_HALVED_PIECES * piece)
        return 0;
    return (count + piece) / 2 & -piece;
}

/* The piece to take when `done` is done. Their size is a power of two. */
SIMD_INLINE size_t in_halves(size_t done, size_t piece, size_t half)
{
    if (half == 0)
        return done;
    size_t within = done / 2 & -piece;
    return done & piece ? half + within : within;
}
