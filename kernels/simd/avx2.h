/* AVX2 with FMA. */
#pragma once

#include <immintrin.h>

#define VECTOR_BYTES 32
#define STAGE_VECTORS 8
#define SIMD_HAS_FMA 1
#define SIMD_WIDENS_ON_LOAD 1
#define SIMD_STREAMS 1

#include "kernels/simd/lane_masks.h"

SIMD_INLINE vf32 vf32_add(vf32 a, vf32 b)
{
    return a + b;
}

SIMD_INLINE vf32 vf32_subtract(vf32 a, vf32 b)
{
    return a - b;
}

SIMD_INLINE vf32 vf32_multiply(vf32 a, vf32 b)
{
    return a * b;
}

SIMD_INLINE vf32 vf32_divide(vf32 a, vf32 b)
{
    return a / b;
}

SIMD_INLINE vf32 vf32_multiply_add(vf32 a, vf32 b, vf32 c)
{
    return _mm256_fmadd_ps(a, b, c);
}

SIMD_INLINE vf32 vf32_sqrt(vf32 x)
{
    return _mm256_sqrt_ps(x);
}

SIMD_INLINE mask32 vf32_less(vf32 a, vf32 b)
{
    return a < b;
}

SIMD_INLINE mask32 vf32_less_equal(vf32 a, vf32 b)
{
    return a <= b;
}

SIMD_INLINE mask32 vf32_equal(vf32 a, vf32 b)
{
    return a == b;
}

SIMD_INLINE vf32 vf32_select(mask32 mask, vf32 set, vf32 clear)
{
    return _mm256_blendv_ps(clear, set, (vf32)mask);
}

SIMD_INLINE bool mask32_any(mask32 mask)
{
    return _mm256_movemask_ps((vf32)mask) != 0;
}

/* The instruction returns its second operand on a tie or a NaN, so ask both ways round. */
SIMD_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    vi32 larger = (vi32)_mm256_max_ps(a, b) & (vi32)_mm256_max_ps(b, a);
    return (vf32)(larger | (vi32)_mm256_cmp_ps(a, b, _CMP_UNORD_Q));
}

SIMD_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return (vf32)((vi32)_mm256_min_ps(a, b) | (vi32)_mm256_min_ps(b, a));
}

SIMD_INLINE vf32 vf32_relu(vf32 x)
{
    return _mm256_and_ps(x, _mm256_cmp_ps(x, vf32_splat(0), _CMP_NLE_UQ));
}

SIMD_INLINE vf32 vf32_round(vf32 x)
{
    return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

SIMD_INLINE vf32 vf32_floor(vf32 x)
{
    return _mm256_round_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

SIMD_INLINE vf32 vf32_ceil(vf32 x)
{
    return _mm256_round_ps(x, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}

SIMD_INLINE vf32 vf32_from_i32(vi32 x)
{
    return _mm256_cvtepi32_ps((__m256i)x);
}

/* The instruction gives INT32_MIN for NaN and for anything out of range. */
SIMD_INLINE vi32 vi32_from_f32(vf32 x)
{
    mask32 too_high = x >= 0x1p31f;
    return ((vi32)_mm256_cvtps_epi32(x) ^ too_high) & (vi32)_mm256_cmp_ps(x, x, _CMP_ORD_Q);
}

SIMD_INLINE vi32 vi32_max(vi32 a, vi32 b)
{
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi32 vi32_min(vi32 a, vi32 b)
{
    return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi16 vi16_max(vi16 a, vi16 b)
{
    return (vi16)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi16 vi16_min(vi16 a, vi16 b)
{
    return (vi16)_mm256_min_epi16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vu16 vu16_max(vu16 a, vu16 b)
{
    return (vu16)_mm256_max_epu16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vu16 vu16_min(vu16 a, vu16 b)
{
    return (vu16)_mm256_min_epu16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi8 vi8_max(vi8 a, vi8 b)
{
    return (vi8)_mm256_max_epi8((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi8 vi8_min(vi8 a, vi8 b)
{
    return (vi8)_mm256_min_epi8((__m256i)a, (__m256i)b);
}

SIMD_INLINE vu8 vu8_max(vu8 a, vu8 b)
{
    return (vu8)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

SIMD_INLINE vu8 vu8_min(vu8 a, vu8 b)
{
    return (vu8)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi32 vi32_load_u8(const void *from)
{
    return (vi32)_mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
}

SIMD_INLINE vi32 vi32_load_i8(const void *from)
{
    return (vi32)_mm256_cvtepi8_epi32(_mm_loadl_epi64(from));
}

SIMD_INLINE vi32 vi32_load_u16(const void *from)
{
    return (vi32)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

SIMD_INLINE vi32 vi32_load_i16(const void *from)
{
    return (vi32)_mm256_cvtepi16_epi32(_mm_loadu_si128(from));
}

SIMD_INLINE vi16 vi16_load_u8(const void *from)
{
    return (vi16)_mm256_cvtepu8_epi16(_mm_loadu_si128(from));
}

SIMD_INLINE vi16 vi16_load_i8(const void *from)
{
    return (vi16)_mm256_cvtepi8_epi16(_mm_loadu_si128(from));
}

/* Packs work within each 128 bits, which leaves pieces of a and b alternating. */
SIMD_INLINE __m256i restore_order(__m256i packed)
{
    return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

SIMD_INLINE vi16 vi16_pack(vi32 a, vi32 b)
{
    return (vi16)restore_order(_mm256_packs_epi32((__m256i)a, (__m256i)b));
}

SIMD_INLINE vu16 vu16_pack(vi32 a, vi32 b)
{
    return (vu16)restore_order(_mm256_packus_epi32((__m256i)a, (__m256i)b));
}

SIMD_INLINE vi8 vi8_pack(vi16 a, vi16 b)
{
    return (vi8)restore_order(_mm256_packs_epi16((__m256i)a, (__m256i)b));
}

SIMD_INLINE vu8 vu8_pack(vi16 a, vi16 b)
{
    return (vu8)restore_order(_mm256_packus_epi16((__m256i)a, (__m256i)b));
}

SIMD_INLINE void vu8_store_streaming(void *to, vu8 v)
{
    _mm256_stream_si256(to, (__m256i)v);
}

SIMD_INLINE void streaming_fence(void)
{
    _mm_sfence();
}

/* The shuffles below compute their indices from this, and the compiler folds them. */
SIMD_INLINE vu8 byte_numbers(void)
{
    return (vu8){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

/* Picks within each half. */
SIMD_INLINE vu8 pick_bytes(vu8 v, vu8 index)
{
    return (vu8)_mm256_shuffle_epi8((__m256i)v, (__m256i)index);
}

/* Picks from the 48 bytes that the three vectors have in each half. */
SIMD_INLINE vu8 pick_bytes3(const vu8 v[3], vu8 index)
{
    vu8 picked = {0};
    UNROLLED
    for (uint8_t i = 0; i < 3; i++)
        picked |= pick_bytes(v[i], index % 16 | (vu8)(index / 16 != i));
    return picked;
}

/* In the lower half. Nothing here uses vperm2i128, which is eight operations on Zen 1. */
SIMD_INLINE __m256i upper_half(__m256i v)
{
    return _mm256_castsi128_si256(_mm256_extracti128_si256(v, 1));
}

SIMD_INLINE __m256i lower_halves(__m256i a, __m256i b)
{
    return _mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1);
}

SIMD_INLINE __m256i upper_halves(__m256i a, __m256i b)
{
    return _mm256_blend_epi32(upper_half(a), b, 0xf0);
}

SIMD_INLINE void vu8_zip(vu8 a, vu8 b, int size, vu8 out[2])
{
    __m256i low;
    __m256i high;
    if (size == 1) {
        low = _mm256_unpacklo_epi8((__m256i)a, (__m256i)b);
        high = _mm256_unpackhi_epi8((__m256i)a, (__m256i)b);
    } else if (size == 2) {
        low = _mm256_unpacklo_epi16((__m256i)a, (__m256i)b);
        high = _mm256_unpackhi_epi16((__m256i)a, (__m256i)b);
    } else {
        low = _mm256_unpacklo_epi32((__m256i)a, (__m256i)b);
        high = _mm256_unpackhi_epi32((__m256i)a, (__m256i)b);
    }
    out[0] = (vu8)lower_halves(low, high);
    out[1] = (vu8)upper_halves(low, high);
}

SIMD_INLINE void vu8_unzip(vu8 a, vu8 b, int size, vu8 out[2])
{
    vu8 element = byte_numbers() % 8 / (uint8_t)size * 2 + byte_numbers() / 8;
    vu8 evens_first = element * (uint8_t)size + byte_numbers() % (uint8_t)size;
    /* One shuffle across the halves beforehand is cheaper than restore_order() of each result. */
    __m256i fronts = lower_halves((__m256i)a, (__m256i)b);
    __m256i backs = upper_halves((__m256i)a, (__m256i)b);
    if (size == 4) {
        out[0] = (vu8)_mm256_shuffle_ps((vf32)fronts, (vf32)backs, _MM_SHUFFLE(2, 0, 2, 0));
        out[1] = (vu8)_mm256_shuffle_ps((vf32)fronts, (vf32)backs, _MM_SHUFFLE(3, 1, 3, 1));
        return;
    }
    __m256i sorted_fronts = (__m256i)pick_bytes((vu8)fronts, evens_first);
    __m256i sorted_backs = (__m256i)pick_bytes((vu8)backs, evens_first);
    out[0] = (vu8)_mm256_unpacklo_epi64(sorted_fronts, sorted_backs);
    out[1] = (vu8)_mm256_unpackhi_epi64(sorted_fronts, sorted_backs);
}

SIMD_INLINE void vu8_load_separated3(const uint8_t *from, int size, vu8 v[3])
{
    vu8 element = byte_numbers() / (uint8_t)size;
    vu8 within = byte_numbers() % (uint8_t)size;
    const __m128i_u *pieces = (const __m128i_u *)from;
    vu8 mixed[3];
    UNROLLED
    for (int i = 0; i < 3; i++)
        mixed[i] = (vu8)_mm256_loadu2_m128i(pieces + 3 + i, pieces + i);
    UNROLLED
    for (uint8_t plane = 0; plane < 3; plane++)
        v[plane] = pick_bytes3(mixed, (element * 3 + plane) * (uint8_t)size + within);
}

SIMD_INLINE void vu8_store_interleaved3(uint8_t *to, int size, const vu8 planes[3])
{
    vu8 within = byte_numbers() % (uint8_t)size;
    __m128i_u *pieces = (__m128i_u *)to;
    UNROLLED
    for (int i = 0; i < 3; i++) {
        vu8 element = (byte_numbers() + (uint8_t)(i * 16)) / (uint8_t)size;
        vu8 index = element % 3 * 16 + element / 3 * (uint8_t)size + within;
        _mm256_storeu2_m128i(pieces + 3 + i, pieces + i, (__m256i)pick_bytes3(planes, index));
    }
}

SIMD_INLINE vu8 vu8_reverse(vu8 v, int size)
{
    __m256i halves = (__m256i)pick_bytes(v, byte_numbers() ^ (uint8_t)(16 - size));
    return (vu8)_mm256_permute4x64_epi64(halves, _MM_SHUFFLE(1, 0, 3, 2));
}

SIMD_INLINE void vectors_done(void)
{
    _mm256_zeroupper();
}
