#pragma once

#include "kernels/simd/simd.h"

#define HAS_SIGNED_BYTE_MAX 1
#define LOADS_BEAT_SHIFTS 0
#define ORDINARY_MAX_IS_QUICKER 1

SIMD_INLINE vu8 vu8_following(vu8 v, vu8 next)
{
    return pick_bytes(v, next, byte_numbers() + 1);
}

SIMD_INLINE vu8 vu8_preceding(vu8 previous, vu8 v)
{
    return pick_bytes(previous, v, byte_numbers() + (VECTOR_BYTES - 1));
}

SIMD_INLINE void vu8_store_half(void *to, vu8 v)
{
    _mm256_storeu_si256(to, _mm512_castsi512_si256((__m512i)v));
}

SIMD_INLINE vf32 vf32_max_ordinary(vf32 a, vf32 b)
{
    return _mm512_max_ps(a, b);
}

SIMD_INLINE vu8 vu8_untyped(vu8 v)
{
    return v;
}

SIMD_INLINE vi16 vi16_add_u8(const void *a, const void *b)
{
    return vi16_load_u8(a) + vi16_load_u8(b);
}
