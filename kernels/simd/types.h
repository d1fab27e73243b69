/*
 * Vector types of VECTOR_BYTES bytes. C's operators work on the integer ones on every target, and a
 * cast keeps the bits. Float arithmetic goes through functions, because GCC turns float operators
 * into scalar code on ARMv7.
 */
#pragma once

#include "kernels/cache_line.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Arguments such as an element size select the instructions, so they must fold at each call. */
#define SIMD_INLINE static inline __attribute__((always_inline))
/* Before a loop over an array of vectors, so that the array stays in registers. */
#ifdef __clang__
/* clang unrolls short loops unasked. Asked, it does so before inlining, which takes minutes. */
#define UNROLLED
#elif !defined(__SSE2__) && !defined(__ARM_NEON)
/* With no vector unit a vector is many registers, and unrolled code is six times as large. */
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));

enum {
    LANES_32 = VECTOR_BYTES / 4,
    LANES_16 = VECTOR_BYTES / 2,
    LANES_8 = VECTOR_BYTES,
};

typedef uint8_t unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

SIMD_INLINE vu8 vu8_load(const void *from)
{
    return *(const unaligned_vector *)from;
}

SIMD_INLINE void vu8_store(void *to, vu8 v)
{
    *(unaligned_vector *)to = v;
}

SIMD_INLINE vf32 vf32_load(const void *from)
{
    return (vf32)vu8_load(from);
}

SIMD_INLINE void vf32_store(void *to, vf32 v)
{
    vu8_store(to, (vu8)v);
}

SIMD_INLINE vi32 vi32_splat(int32_t x)
{
    return (vi32){0} + x;
}

SIMD_INLINE vi16 vi16_splat(int16_t x)
{
    return (vi16){0} + x;
}

SIMD_INLINE vu8 vu8_splat(uint8_t x)
{
    return (vu8){0} + x;
}

SIMD_INLINE vf32 vf32_splat(float x)
{
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (vf32)vi32_splat(bits);
}
