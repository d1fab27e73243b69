/* For instruction sets without mask registers: a mask is a vector of 0 and -1. */
#pragma once

#include "kernels/simd/types.h"

typedef vi32 mask32;

SIMD_INLINE mask32 vi32_less(vi32 a, vi32 b)
{
    return a < b;
}

SIMD_INLINE mask32 vi32_equal(vi32 a, vi32 b)
{
    return a == b;
}

SIMD_INLINE void copy_both_ends(uint8_t *to, const uint8_t *from, size_t bytes, size_t piece)
{
    memcpy(to, from, piece);
    memcpy(to + bytes - piece, from + bytes - piece, piece);
}

/* Copies at most one vector with two overlapping moves, and no call. */
SIMD_INLINE void copy_few_bytes(uint8_t *to, const uint8_t *from, size_t bytes)
{
    if (bytes > VECTOR_BYTES)
        __builtin_unreachable();
    if (bytes >= VECTOR_BYTES / 2)
        copy_both_ends(to, from, bytes, VECTOR_BYTES / 2);
    else if (bytes >= 8)
        copy_both_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        copy_both_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_both_ends(to, from, bytes, 2);
    else if (bytes == 1)
        *to = *from;
}

/* Touches only the first `bytes` bytes, at most VECTOR_BYTES. The other lanes are zero. */
SIMD_INLINE vu8 vu8_load_partial(const void *from, size_t bytes)
{
    uint8_t padded[VECTOR_BYTES] = {0};
    copy_few_bytes(padded, from, bytes);
    return vu8_load(padded);
}

SIMD_INLINE void vu8_store_partial(void *to, vu8 v, size_t bytes)
{
    uint8_t padded[VECTOR_BYTES];
    vu8_store(padded, v);
    copy_few_bytes(to, padded, bytes);
}
