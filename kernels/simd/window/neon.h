#pragma once

#include "kernels/simd/simd.h"

#define HAS_SIGNED_BYTE_MAX 1
#define LOADS_BEAT_SHIFTS 0
#define ORDINARY_MAX_IS_QUICKER 0

SIMD_INLINE vu8 vu8_following(vu8 v, vu8 next)
{
    return vextq_u8(v, next, 1);
}

SIMD_INLINE vu8 vu8_preceding(vu8 previous, vu8 v)
{
    return vextq_u8(previous, v, 15);
}

SIMD_INLINE void vu8_store_half(void *to, vu8 v)
{
    vst1_u8(to, vget_low_u8(v));
}

SIMD_INLINE vf32 vf32_max_ordinary(vf32 a, vf32 b)
{
    return vf32_max(a, b);
}

SIMD_INLINE vu8 vu8_untyped(vu8 v)
{
    __asm__("" : "+w"(v));
    return v;
}

SIMD_INLINE vi16 vi16_add_u8(const void *a, const void *b)
{
    return (vi16)vaddl_u8(vld1_u8(a), vld1_u8(b));
}
