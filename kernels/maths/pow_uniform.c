/*
 * x^y with one exponent for the whole tensor, whose value chooses the method.
 *
 * Worst error found for a gamma: 1.44 ULP with FMA, at 0x1.1f0bcep+0 ^ 0x1.e7281ep+1; 1.71 without,
 * at 0x1.39bf14p+0 ^ 0x1.cab0bcp+0. For a short cut: 1.91 ULP, at 0x1.6a30dcp-2 ^ -2.
 */
#include "kernels/maths/gamma.h"

/* Black pixels and signed samples are too common to leave to the careful stage. */
SIMD_INLINE group gamma_of_any_sign(group x, float y)
{
    group result = where_equal(x, splat(0), splat(y < 0 ? INFINITY : 0), gamma_quickly(x, y));
    return nan_if_negative(result, x);
}

SIMD_INLINE group gamma_carefully(group x, float y)
{
    group size = absolute(x);
    group lift;
    struct log2 log = log2_roughly(normalise(size, &lift));
    log.head = subtract(log.head, lift);
    x = where_equal(x, splat(-INFINITY), size, x);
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
    x = where_equal(x, splat(-INFINITY), splat(INFINITY), add(x, splat(0)));
    return GROUP_OF(vf32_sqrt(x.v[i]));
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

static const struct {
    float exponent;
    stage_entry *stage;
} short_cuts[] = {
    {2, square_stage},   {0.5f, root_stage},          {3, cube_stage},
    {-1, inverse_stage}, {4, fourth_power_stage},     {1, identity_stage},
    {0, one_stage},      {-0.5f, inverse_root_stage}, {-2, inverse_square_stage},
};

CHOOSING_STAGE(pow_uniform_stage)
{
    float y = scalar_operand(stage);
    if (is_gamma(y))
        return choose_gamma(v);
    UNROLLED
    for (size_t i = 0; i < sizeof short_cuts / sizeof *short_cuts; i++) {
        if (y == short_cuts[i].exponent)
            return short_cuts[i].stage;
    }
    return ISA_SYMBOL(pow_scalar_stage);
}
