#pragma once

#include "kernels/simd/simd.h"

/* vf32_add_neighbours() of each half by itself. */
SIMD_INLINE vf32 add_within_halves(vf32 a, vf32 b)
{
    return vf32_add(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)),
                    _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1)));
}

/* The sum of a's halves, and then that of b's. */
SIMD_INLINE vf32 add_across_halves(vf32 a, vf32 b)
{
    return vf32_add(_mm256_insertf128_ps(a, _mm256_castps256_ps128(b), 1),
                    _mm256_blend_ps((vf32)upper_half((__m256i)a), b, 0xf0));
}

SIMD_INLINE vf32 vf32_add_neighbours(vf32 a, vf32 b)
{
    return (vf32)restore_order((__m256i)add_within_halves(a, b));
}

SIMD_INLINE vf32 vf32_load_first(const float *from, int count)
{
    vi32 wanted = (vi32){0, 1, 2, 3, 4, 5, 6, 7} < count;
    return _mm256_maskload_ps(from, (__m256i)wanted);
}
