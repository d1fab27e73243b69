#pragma once

#include "kernels/simd/simd.h"

#define HAS_SIGNED_BYTE_MAX 1
#define LOADS_BEAT_SHIFTS 1
#define ORDINARY_MAX_IS_QUICKER 1

/* The upper half of one vector, and the lower half of the next. */
SIMD_INLINE __m256i straddle(vu8 front, vu8 back)
{
    return _mm256_inserti128_si256(upper_half((__m256i)front),
                                   _mm256_castsi256_si128((__m256i)back), 1);
}

SIMD_INLINE vu8 vu8_following(vu8 v, vu8 next)
{
    __m256i middle = straddle(v, next);
    return (vu8)_mm256_alignr_epi8(middle, (__m256i)v, 1);
}

SIMD_INLINE vu8 vu8_preceding(vu8 previous, vu8 v)
{
    __m256i middle = straddle(previous, v);
    return (vu8)_mm256_alignr_epi8((__m256i)v, middle, 15);
}

SIMD_INLINE void vu8_store_half(void *to, vu8 v)
{
    _mm_storeu_si128(to, _mm256_castsi256_si128((__m256i)v));
}

SIMD_INLINE vf32 vf32_max_ordinary(vf32 a, vf32 b)
{
    return _mm256_max_ps(a, b);
}

SIMD_INLINE vu8 vu8_untyped(vu8 v)
{
    return v;
}

SIMD_INLINE vi16 vi16_add_u8(const void *a, const void *b)
{
    return vi16_load_u8(a) + vi16_load_u8(b);
}
