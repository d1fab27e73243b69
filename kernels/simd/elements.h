/* Vectors of any dtype, and the ends of rows. Each choice folds where its dtype is a constant. */
#pragma once

#include "kernels/simd/simd.h"
#include "proto/dtype.h"

/* As td_dtype_size(), for the compiler to fold. */
SIMD_INLINE int element_size(enum td_dtype dtype)
{
    if (dtype == TD_F32 || dtype == TD_I32)
        return 4;
    return dtype == TD_I16 || dtype == TD_U16 ? 2 : 1;
}

/* LANES_32 elements: the bits of floats for TD_F32, and else i32. */
SIMD_INLINE vi32 load_lanes(const void *from, enum td_dtype dtype)
{
    switch (dtype) {
    case TD_I16:
        return vi32_load_i16(from);
    case TD_U16:
        return vi32_load_u16(from);
    case TD_I8:
        return vi32_load_i8(from);
    case TD_U8:
        return vi32_load_u8(from);
    default:
        return (vi32)vu8_load(from);
    }
}

/* Half a vector of bytes, each widened to 16 bits. */
SIMD_INLINE vi16 load_short_lanes(const void *from, bool is_signed)
{
    return is_signed ? vi16_load_i8(from) : vi16_load_u8(from);
}

/* The larger of each pair of elements, or the smaller. */
SIMD_INLINE vu8 extreme_elements(vu8 a, vu8 b, enum td_dtype dtype, bool largest)
{
    switch (dtype) {
    case TD_F32:
        return (vu8)(largest ? vf32_max((vf32)a, (vf32)b) : vf32_min((vf32)a, (vf32)b));
    case TD_I32:
        return (vu8)(largest ? vi32_max((vi32)a, (vi32)b) : vi32_min((vi32)a, (vi32)b));
    case TD_I16:
        return (vu8)(largest ? vi16_max((vi16)a, (vi16)b) : vi16_min((vi16)a, (vi16)b));
    case TD_U16:
        return (vu8)(largest ? vu16_max((vu16)a, (vu16)b) : vu16_min((vu16)a, (vu16)b));
    case TD_I8:
        return (vu8)(largest ? vi8_max((vi8)a, (vi8)b) : vi8_min((vi8)a, (vi8)b));
    default:
        return largest ? vu8_max(a, b) : vu8_min(a, b);
    }
}

/* A whole vector if `bytes` allows, and else that many bytes. */
SIMD_INLINE vu8 load_at_most(const void *from, ptrdiff_t bytes)
{
    return bytes >= VECTOR_BYTES ? vu8_load(from) : vu8_load_partial(from, (size_t)bytes);
}

/* Stores nothing unless `bytes` is positive. */
SIMD_INLINE void store_at_most(void *to, vu8 v, ptrdiff_t bytes)
{
    if (bytes >= VECTOR_BYTES)
        vu8_store(to, v);
    else if (bytes > 0)
        vu8_store_partial(to, v, (size_t)bytes);
}

/* As store_at_most(), or else a whole, aligned vector past the cache. */
SIMD_INLINE void put_result(void *to, vu8 v, ptrdiff_t bytes, bool streams)
{
    if (SIMD_STREAMS && streams)
        vu8_store_streaming(to, v);
    else
        store_at_most(to, v, bytes);
}

/* Moves the last piece of a row back to overlap the one before, if the row is long enough. */
SIMD_INLINE ptrdiff_t piece_start(ptrdiff_t at, ptrdiff_t piece, ptrdiff_t width)
{
    if (width < piece)
        return 0;
    return at < width - piece ? at : width - piece;
}
