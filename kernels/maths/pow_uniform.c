/* x^y with one exponent for the whole tensor, whose value chooses the method. */
#include "kernels/maths/power.h"

/* Below this, an exponent forgives a rough logarithm, and keeps (2^±GAMMA_BINADES)^y normal. */
#define GAMMA_LIMIT 3.9f
#define GAMMA_BINADES 32

/* To about 26 binary places. */
SIMD_INLINE struct log2 log2_roughly(struct factored x)
{
    struct log2 log;
    group r = reduce_by_table(x, &log);
    log.tail = multiply_add(r, POLYNOMIAL(r, log2_series), log.tail);
    return log;
}

/* 2^(y * log). */
SIMD_INLINE struct unscaled exp2_roughly(struct log2 log, float y)
{
    group exponent;
    group f = split_product(log, splat(y), ROUNDER, &exponent);
    return (struct unscaled){multiply_add(f, POLYNOMIAL(f, exp2_series), splat(1)), exponent};
}

/* A gamma is an exponent below GAMMA_LIMIT in size that is not whole. */
SIMD_INLINE group gamma_quickly(group x, float y)
{
    return scale_quickly(exp2_roughly(log2_roughly(factor_quickly(x, LOWEST_Z)), y));
}

/* Black pixels and signed samples are too common to leave to the careful stage. */
SIMD_INLINE group gamma_of_any_sign(group x, float y)
{
    group result = gamma_quickly(x, y);
    vf32 of_zero = vf32_splat(y < 0 ? INFINITY : 0);
    EACH_VECTOR (i)
        result.v[i] = vf32_select(vf32_equal(x.v[i], vf32_splat(0)), of_zero, result.v[i]);
    return nan_if_negative(result, x);
}

SIMD_INLINE group gamma_carefully(group x, float y)
{
    group size = absolute(x);
    struct log2 log = log2_roughly(factor_carefully(size, LOWEST_Z));
    EACH_VECTOR (i)
        x.v[i] = vf32_select(vf32_equal(x.v[i], vf32_splat(-INFINITY)), size.v[i], x.v[i]);
    return nan_if_negative(finish_carefully(exp2_roughly(log, y), log, size, splat(y)), x);
}

GROUP_STAGE(gamma_quick, gamma_quickly(x, scalar_operand(stage)))
GROUP_STAGE(gamma_any_sign, gamma_of_any_sign(x, scalar_operand(stage)))
GROUP_STAGE(gamma_careful, gamma_carefully(x, scalar_operand(stage)))

SIMD_INLINE stage_entry *choose_gamma(const vf32 v[STAGE_VECTORS])
{
    if (all_near_one(v, GAMMA_BINADES))
        return gamma_quick;
    vf32 sizes[STAGE_VECTORS];
    UNROLLED
    for (int i = 0; i < STAGE_VECTORS; i++)
        sizes[i] = vf32_select(vf32_equal(v[i], vf32_splat(0)), vf32_splat(1), vf32_abs(v[i]));
    return all_near_one(sizes, GAMMA_BINADES) ? gamma_any_sign : gamma_careful;
}

SIMD_INLINE group square(group x)
{
    return multiply(x, x);
}

/* Unlike a square root, pow takes -0 to +0 and -infinity to +infinity. */
SIMD_INLINE group root(group x)
{
    EACH_VECTOR (i) {
        mask32 lowest = vf32_equal(x.v[i], vf32_splat(-INFINITY));
        vf32 unsigned_zero = vf32_add(x.v[i], vf32_splat(0));
        x.v[i] = vf32_sqrt(vf32_select(lowest, vf32_splat(INFINITY), unsigned_zero));
    }
    return x;
}

GROUP_STAGE(inverse_square_stage, square(divide(splat(1), x)))
GROUP_STAGE(inverse_stage, divide(splat(1), x))
GROUP_STAGE(inverse_root_stage, divide(splat(1), root(x)))
GROUP_STAGE(one_stage, splat(1))
GROUP_STAGE(root_stage, root(x))
GROUP_STAGE(identity_stage, x)
GROUP_STAGE(square_stage, square(x))
GROUP_STAGE(cube_stage, multiply(square(x), x))
GROUP_STAGE(fourth_power_stage, square(square(x)))

CHOOSING_STAGE(pow_uniform_stage)
{
    float y = scalar_operand(stage);
    if (!(fabsf(y) <= 4))
        return ISA_SYMBOL(pow_scalar_stage);
    int halves = (int)(2 * y);
    if ((float)halves == 2 * y) {
        switch (halves) {
        case -6:
            return ISA_SYMBOL(pow_scalar_stage);
        case -4:
            return inverse_square_stage;
        case -2:
            return inverse_stage;
        case -1:
            return inverse_root_stage;
        case 0:
            return one_stage;
        case 1:
            return root_stage;
        case 2:
            return identity_stage;
        case 4:
            return square_stage;
        case 6:
            return cube_stage;
        case 8:
            return fourth_power_stage;
        default:
            break;
        }
    }
    return isnormal(y) && fabsf(y) < GAMMA_LIMIT ? choose_gamma(v) : ISA_SYMBOL(pow_scalar_stage);
}
