/* Moves a block between the accumulator's integer lanes and narrower elements in memory. */
#pragma once

#include "kernels/map/stage.h"
#include "kernels/simd/elements.h"

SIMD_INLINE bool is_signed_dtype(enum td_dtype dtype)
{
    return dtype == TD_I8 || dtype == TD_I16;
}

SIMD_INLINE vf32 load_one_widened(const char *from, enum td_dtype dtype, int lane_size)
{
    if (lane_size == 2)
        return (vf32)load_short_lanes(from, is_signed_dtype(dtype));
    return (vf32)load_lanes(from, dtype);
}

/* Doubles the width of the first `count` vectors' elements, into twice as many vectors. */
SIMD_INLINE void widen_in_place(vf32 v[STAGE_VECTORS], int count, int size, bool is_signed)
{
    UNROLLED
    for (int i = count - 1; i >= 0; i--) {
        vu8 sign = size == 1 ? (vu8)((vi8)v[i] < 0) : (vu8)((vi16)v[i] < 0);
        vu8 halves[2];
        vu8_zip((vu8)v[i], is_signed ? sign : vu8_splat(0), size, halves);
        v[2 * i] = (vf32)halves[0];
        v[2 * i + 1] = (vf32)halves[1];
    }
}

SIMD_INLINE void load_widened(vf32 v[STAGE_VECTORS], const char *from, enum td_dtype dtype,
                              int lane_size)
{
    const int size = element_size(dtype);
    const int ratio = lane_size / size;
    if (SIMD_WIDENS_ON_LOAD && ratio > 1) {
        UNROLLED
        for (int i = 0; i < STAGE_VECTORS; i++)
            v[i] = load_one_widened(from + i * VECTOR_BYTES / ratio, dtype, lane_size);
        return;
    }
    UNROLLED
    for (int i = 0; i < STAGE_VECTORS / ratio; i++)
        v[i] = vf32_load(from + i * VECTOR_BYTES);
    if (ratio > 1)
        widen_in_place(v, STAGE_VECTORS / ratio, size, is_signed_dtype(dtype));
    if (ratio > 2)
        widen_in_place(v, STAGE_VECTORS / 2, 2 * size, is_signed_dtype(dtype));
}

/* One vector of the dtype from as many of the accumulator's as it takes, with saturation. */
SIMD_INLINE vu8 pack_lanes(const vf32 *v, enum td_dtype dtype, int lane_size)
{
    if (element_size(dtype) == lane_size)
        return (vu8)v[0];
    if (dtype == TD_U16)
        return (vu8)vu16_pack((vi32)v[0], (vi32)v[1]);
    if (dtype == TD_I16)
        return (vu8)vi16_pack((vi32)v[0], (vi32)v[1]);
    if (lane_size == 4) {
        const vi32 words[4] = {(vi32)v[0], (vi32)v[1], (vi32)v[2], (vi32)v[3]};
        return vu8_pack_words(words, dtype == TD_I8);
    }
    return dtype == TD_I8 ? (vu8)vi8_pack((vi16)v[0], (vi16)v[1])
                          : vu8_pack((vi16)v[0], (vi16)v[1]);
}

SIMD_INLINE void store_narrowed(const vf32 v[STAGE_VECTORS], char *to, enum td_dtype dtype,
                                int lane_size)
{
    const int ratio = lane_size / element_size(dtype);
    UNROLLED
    for (int i = 0; i < STAGE_VECTORS / ratio; i++)
        vu8_store(to + i * VECTOR_BYTES, pack_lanes(v + i * ratio, dtype, lane_size));
}
