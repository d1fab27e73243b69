#pragma once

#include "kernels/simd/simd.h"

/* Whether vi8_max() is as quick as vu8_max(). */
#define HAS_SIGNED_BYTE_MAX 0
/* Whether an unaligned load is quicker than vu8_following(). */
#define LOADS_BEAT_SHIFTS 0
/* Whether vf32_max_ordinary() takes fewer instructions than vf32_max(). */
#define ORDINARY_MAX_IS_QUICKER 1

/* The byte after each of v, the last being the first of `next`. SSE2 only shifts in zeros. */
SIMD_INLINE vu8 vu8_following(vu8 v, vu8 next)
{
    vu8 zero = {0};
    return SHUFFLE(v, zero, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16) |
           SHUFFLE(zero, next, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
}

/* The byte before each of v, the first being the last of `previous`. */
SIMD_INLINE vu8 vu8_preceding(vu8 previous, vu8 v)
{
    vu8 zero = {0};
    return SHUFFLE(previous, zero, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30) |
           SHUFFLE(zero, v, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
}

/* Stores the first half. */
SIMD_INLINE void vu8_store_half(void *to, vu8 v)
{
    memcpy(to, &v, VECTOR_BYTES / 2);
}

/* vf32_max() where neither is NaN or -0. */
SIMD_INLINE vf32 vf32_max_ordinary(vf32 a, vf32 b)
{
#ifdef __SSE2__
    return __builtin_ia32_maxps(a, b);
#else
    return vf32_select(vf32_less(b, a), a, b);
#endif
}

/* Changes nothing. On NEON, GCC would else keep a copy of a vector for each type that it had. */
SIMD_INLINE vu8 vu8_untyped(vu8 v)
{
    return v;
}

/* The sum of two vi16_load_u8(). */
SIMD_INLINE vi16 vi16_add_u8(const void *a, const void *b)
{
    return vi16_load_u8(a) + vi16_load_u8(b);
}
