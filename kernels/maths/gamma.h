/* x^y for a gamma, which needs a less exact logarithm than other exponents do. */
#pragma once

#include "kernels/maths/power.h"

#include <float.h>

/* Below this, an exponent forgives a rough logarithm, and keeps (2^±GAMMA_BINADES)^y normal. */
#define GAMMA_LIMIT 3.9f
#define GAMMA_BINADES 32

/* Below GAMMA_LIMIT in size, and neither whole nor a half. */
SIMD_INLINE bool is_gamma(float y)
{
    uint32_t size = float_bits(y) & INT32_MAX;
    if (size < float_bits(FLT_MIN) || size >= float_bits(GAMMA_LIMIT))
        return false;
    /* None of those has more than two significant bits. */
    return (size & FRACTION_MASK >> 1) != 0 || (y != (float)(int)y && size != float_bits(0.5f));
}

/* In [1, 2). */
SIMD_INLINE vf32 significand_of(vf32 x)
{
#ifdef ISA_NEON
    return (vf32)vsliq_n_u32((vu32)x, vdupq_n_u32(BITS_OF_ONE >> FRACTION_BITS), FRACTION_BITS);
#else
    return (vf32)(((vu32)x & FRACTION_MASK) | BITS_OF_ONE);
#endif
}

/* To about 26 binary places, for positive normal x. */
SIMD_INLINE struct log2 log2_roughly(group x)
{
    group index = index_from(x, FRACTION_BITS - TABLE_BITS);
    group exponent = GROUP_OF(vf32_from_i32((vi32)x.v[i] >> FRACTION_BITS));
    group z = GROUP_OF(significand_of(x.v[i]));
#ifdef ISA_NEON
    /* Here it frees registers. On other sets it would only delay the long chain from r. */
    group head = add(exponent, look_up(rough_logs, index));
#endif
    group inverse = look_up(rough_inverses, index);
    group r = residual(z, inverse, addend(minus_ones));
#ifndef ISA_NEON
    group head = add(exponent, look_up(rough_logs, index));
#endif
    return (struct log2){head, multiply(r, POLYNOMIAL(r, rough_series))};
}

/* 2^(y * log). */
SIMD_INLINE struct unscaled exp2_roughly(struct log2 log, float y)
{
    group exponent;
    group f = split_product(log, splat(y), rounders, &exponent);
    group series = POLYNOMIAL(f, exp2_series);
    return (struct unscaled){multiply_add(f, series, addend(ones)), exponent};
}

/* For x within GAMMA_BINADES of 1. */
SIMD_INLINE group gamma_quickly(group x, float y)
{
    return scale_quickly(exp2_roughly(log2_roughly(x), y));
}
