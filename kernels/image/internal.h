/* What the image kernels of one instruction set share. image.h describes the functions. */
#pragma once

#include "kernels/image/image.h"
#include "kernels/simd/elements.h"
#include "kernels/simd/pixels.h"

size_t ISA_SYMBOL(image_plan_gather)(struct image_gather *gather, const int32_t *offsets,
                                     void *memory);
void ISA_SYMBOL(image_gather)(void *to, const void *from, const struct image_gather *gather);
void ISA_SYMBOL(image_blend_rows)(void *to, enum image_precision precision,
                                  const struct image_rows *from, const struct image_taps *taps,
                                  ptrdiff_t count);
void ISA_SYMBOL(image_blend_row_pairs)(void *to, const struct image_rows *from,
                                       const struct image_taps *taps, ptrdiff_t count);
void ISA_SYMBOL(image_blend_columns)(void *to, const void *from,
                                     const struct image_columns *columns);
void ISA_SYMBOL(image_blend_pixels)(void *to, const void *from, const struct image_taps *taps,
                                    ptrdiff_t count, ptrdiff_t channels);
void ISA_SYMBOL(image_round_row)(void *to, enum td_dtype dtype, const void *from,
                                 enum image_precision precision, ptrdiff_t count);
bool ISA_SYMBOL(image_average_squares)(const struct image_squares *squares);
void ISA_SYMBOL(image_yuv_to_rgb)(uint8_t *to, const struct yuv_row *row,
                                  const struct yuv_matrix *matrix, int skip, ptrdiff_t count);

typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));

typedef float half_vf32 __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef int32_t half_vi32 __attribute__((vector_size(VECTOR_BYTES / 2)));

/* A vector, as two with as many lanes as vf64. */
union halves {
    vu8 whole;
    half_vf32 f32[2];
    half_vi32 i32[2];
};

/* Floats or doubles, so that one loop serves both. */
SIMD_INLINE vu8 real_splat(double x, enum image_precision precision)
{
    return precision == IMAGE_FLOAT ? (vu8)vf32_splat((float)x) : (vu8)((vf64){0} + x);
}

SIMD_INLINE vu8 real_add(vu8 a, vu8 b, enum image_precision precision)
{
    return precision == IMAGE_FLOAT ? (vu8)vf32_add((vf32)a, (vf32)b) : (vu8)((vf64)a + (vf64)b);
}

SIMD_INLINE vu8 real_multiply(vu8 a, vu8 b, enum image_precision precision)
{
    return precision == IMAGE_FLOAT ? (vu8)vf32_multiply((vf32)a, (vf32)b)
                                    : (vu8)((vf64)a * (vf64)b);
}
