/* Copies of a few bytes, with no call. */
#pragma once

#include "kernels/simd/pieces.h"

enum {
    MOST_MOVED_BYTES = 64,
};

/* `width` is a constant, and a power of two. */
SIMD_INLINE void move_bytes(char *to, const char *from, int width)
{
    if (width >= VECTOR_BYTES) {
        UNROLLED
        for (int at = 0; at < width; at += VECTOR_BYTES)
            vu8_store(to + at, vu8_load(from + at));
    } else {
        memcpy(to, from, (size_t)width);
    }
}

/* Exactly `size` bytes, which is more than half of `width` and no more than all. */
SIMD_INLINE void move_ends(char *to, const char *from, ptrdiff_t size, int width)
{
    int half = width / 2;
    move_bytes(to, from, half);
    move_bytes(to + size - half, from + size - half, half);
}

SIMD_INLINE vu8 splat_cell(const char *cell, int size)
{
    /* A cell of several elements may be unaligned. */
    if (size == 4) {
        int32_t word;
        memcpy(&word, cell, sizeof word);
        return (vu8)vi32_splat(word);
    }
    if (size == 2) {
        int16_t half;
        memcpy(&half, cell, sizeof half);
        return (vu8)vi16_splat(half);
    }
    return vu8_splat((uint8_t)*cell);
}

/* The smallest power of two that is at least `size`. */
SIMD_INLINE int width_of(ptrdiff_t size)
{
    return size > 1 ? 1 << (32 - __builtin_clz((unsigned)size - 1)) : 1;
}
