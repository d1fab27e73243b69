/*
 * The vector vocabulary of the kernels. Each kernel source is compiled once for each instruction
 * set, and each header beside this one gives the same names; generic.h documents them.
 */
#pragma once

#include "kernels/simd/isa.h"

#include ISA_HEADER

enum {
    /* For prefetching one long stream. Further ahead, hints stop Zen 1's own prefetcher helping. */
    STREAM_AHEAD_BYTES = (VECTOR_BYTES == 32 ? 2 : 8) * STAGE_VECTORS * VECTOR_BYTES,
};

SIMD_INLINE vf32 vf32_abs(vf32 x)
{
    return (vf32)((vi32)x & INT32_MAX);
}

SIMD_INLINE vf32 vf32_negate(vf32 x)
{
    return (vf32)((vi32)x ^ INT32_MIN);
}

/*
 * A load that ARM compilers neither repeat from a register, nor pair, nor move anything across.
 * GCC's own order suits an in-order core badly.
 */
SIMD_INLINE vf32 vf32_load_in_order(const float *from)
{
    vf32 loaded;
#if defined(ISA_NEON) && defined(__aarch64__)
    __asm__ volatile("ldr %q0, %1" : "=w"(loaded) : "m"(*(const unaligned_vector *)from));
#elif defined(ISA_NEON)
    __asm__ volatile("vld1.32 {%q0}, [%1]"
                     : "=w"(loaded)
                     : "r"(from), "m"(*(const unaligned_vector *)from));
#else
    loaded = vf32_load(from);
#endif
    return loaded;
}

/* For a vector with several uses. On x86, GCC would load it again for each. */
SIMD_INLINE vu8 vu8_load_once(const void *from)
{
    vu8 loaded = vu8_load(from);
#if defined(ISA_AVX2) || defined(ISA_AVX512)
    __asm__("" : "+v"(loaded));
#endif
    return loaded;
}

SIMD_INLINE void prefetch_run(const void *from, int bytes)
{
    UNROLLED
    for (int at = 0; at < bytes; at += CACHE_LINE)
        __builtin_prefetch((const char *)from + at);
}

/* Narrow vectors would ask for each line many times, and ARM writes whole lines without reading. */
SIMD_INLINE void prefetch_if_wide(const void *at)
{
    if (VECTOR_BYTES > 16)
        __builtin_prefetch(at);
}

/* As vf32_max(), but of +0 and -0 it may give either. */
SIMD_INLINE vf32 vf32_max_either_zero(vf32 a, vf32 b)
{
#ifdef ISA_AVX2
    return _mm256_or_ps(_mm256_max_ps(a, b), _mm256_max_ps(b, a));
#else
    return vf32_max(a, b);
#endif
}

/* As vi32_from_f32(), but only what saturating the result to u8 or u16 then needs. */
SIMD_INLINE vi32 vi32_from_f32_unsigned(vf32 x)
{
#ifdef ISA_AVX2
    /* NaN passes the minimum, and converts to INT32_MIN. */
    return (vi32)_mm256_cvtps_epi32(_mm256_min_ps(vf32_splat(UINT16_MAX), x));
#else
    return vi32_from_f32(x);
#endif
}

/* Four vectors' lanes, saturated to i8 or u8. */
SIMD_INLINE vu8 vu8_pack_words(const vi32 v[4], bool is_signed)
{
#ifdef ISA_AVX2
    /* One shuffle across the halves, in place of one for each pack. */
    __m256i front = _mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]);
    __m256i back = _mm256_packs_epi32((__m256i)v[2], (__m256i)v[3]);
    __m256i bytes = is_signed ? _mm256_packs_epi16(front, back) : _mm256_packus_epi16(front, back);
    return (vu8)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#else
    vi16 front = vi16_pack(v[0], v[1]);
    vi16 back = vi16_pack(v[2], v[3]);
    return is_signed ? (vu8)vi8_pack(front, back) : vu8_pack(front, back);
#endif
}

/* Reads `ways` vectors (2, 3 or 4) of interleaved elements of `size` bytes, and separates them. */
SIMD_INLINE void vu8_load_separated(const void *from, int ways, int size, vu8 v[])
{
    const uint8_t *bytes = from;
    if (ways == 3) {
        vu8_load_separated3(bytes, size, v);
        return;
    }
    vu8_unzip(vu8_load(bytes), vu8_load(bytes + VECTOR_BYTES), size, v);
    if (ways == 4) {
        vu8 back[2];
        vu8 even[2];
        vu8 odd[2];
        vu8_unzip(vu8_load(bytes + 2 * VECTOR_BYTES), vu8_load(bytes + 3 * VECTOR_BYTES), size,
                  back);
        vu8_unzip(v[0], back[0], size, even);
        vu8_unzip(v[1], back[1], size, odd);
        v[0] = even[0];
        v[1] = odd[0];
        v[2] = even[1];
        v[3] = odd[1];
    }
}

/* The inverse of vu8_load_separated(). */
SIMD_INLINE void vu8_store_interleaved(void *to, int ways, int size, const vu8 v[])
{
    uint8_t *bytes = to;
    if (ways == 3) {
        vu8_store_interleaved3(bytes, size, v);
        return;
    }
    vu8 zipped[4];
    if (ways == 2) {
        vu8_zip(v[0], v[1], size, zipped);
    } else {
        vu8 even[2];
        vu8 odd[2];
        vu8_zip(v[0], v[2], size, even);
        vu8_zip(v[1], v[3], size, odd);
        vu8_zip(even[0], odd[0], size, zipped);
        vu8_zip(even[1], odd[1], size, zipped + 2);
    }
    UNROLLED
    for (int i = 0; i < ways; i++)
        vu8_store(bytes + i * VECTOR_BYTES, zipped[i]);
}
