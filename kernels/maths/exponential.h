/*
 * The core of exp, pow, sigmoid and tanh. A power of two is split as 2^(n + f) with n whole. A
 * polynomial gives 2^f, and n is added to its exponent field.
 */
#pragma once

#include "kernels/maths/maths.h"

/* Adding this rounds to a whole number, and leaves it in the low bits. */
#define ROUNDER 0x1.8p23f
/* e^x and its inverse are normal floats while |x| is below this. */
#define EXP_NORMAL_LIMIT 87.0f

/* significand * 2^n, where the low 16 bits of `exponent` hold n. */
struct unscaled {
    group significand;
    group exponent;
};

/* For results that are normal floats. */
SIMD_INLINE group scale_quickly(struct unscaled x)
{
    group result;
    EACH_VECTOR (i) {
        vu32 exponent = (vu32)x.exponent.v[i] << FRACTION_BITS;
        result.v[i] = (vf32)((vu32)x.significand.v[i] + exponent);
    }
    return result;
}

/* Overflows and underflows as it should, for |n| up to 250. */
SIMD_INLINE group scale_carefully(struct unscaled x)
{
    group result;
    EACH_VECTOR (i) {
        vu32 exponent = (vu32)x.exponent.v[i];
        vu32 half = exponent >> 1;
        vf32 halfway = (vf32)((vu32)x.significand.v[i] + (half << FRACTION_BITS));
        vf32 other_half = (vf32)(((exponent - half) << FRACTION_BITS) + BITS_OF_ONE);
        result.v[i] = vf32_multiply(halfway, other_half);
    }
    return result;
}

/* Keeps `result` where |argument| is below `limit`. Beyond it gives 0 or infinity, and NaN stays.
 */
SIMD_INLINE group saturate(group result, group argument, float limit)
{
    EACH_VECTOR (i) {
        vf32 beyond = vf32_multiply(vf32_relu(argument.v[i]), vf32_splat(0x1p127f));
        mask32 within = vf32_less(vf32_abs(argument.v[i]), vf32_splat(limit));
        result.v[i] = vf32_select(within, result.v[i], beyond);
    }
    return result;
}

SIMD_INLINE struct unscaled exp_unscaled(group x)
{
    group exponent = multiply_add(x, splat(log2_of_e[0]), splat(ROUNDER));
    group n = subtract(exponent, splat(ROUNDER));
    /* The head of ln(2) is short enough for an exact product. */
    group r = multiply_add(n, splat(-ln_of_2[0]), x);
    r = multiply_add(n, splat(-ln_of_2[1]), r);
    return (struct unscaled){multiply_add(r, POLYNOMIAL(r, exp_series), splat(1)), exponent};
}

/* For |x| below EXP_NORMAL_LIMIT. */
SIMD_INLINE group exp_quickly(group x)
{
    return scale_quickly(exp_unscaled(x));
}

SIMD_INLINE group exp_carefully(group x)
{
    return saturate(scale_carefully(exp_unscaled(x)), x, 105);
}
