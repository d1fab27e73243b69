/*
 * 1 / (1 + e^-x).
 *
 * Worst error: 2.49 ULP, at -0x1.0a2bd8p+4, where adding 1 rounds by half a unit.
 */
#include "kernels/maths/exponential.h"

SIMD_INLINE group inverse_of_one_plus(group x)
{
    return divide(splat(1), add(splat(1), x));
}

/* Far to the left e^-x would overflow, but there the result is e^x. */
SIMD_INLINE group sigmoid_carefully(group x)
{
    mask32 far_left[GROUP_VECTORS];
    EACH_VECTOR (i) {
        far_left[i] = vf32_less(x.v[i], vf32_splat(-EXP_NORMAL_LIMIT));
        x.v[i] = vf32_select(far_left[i], x.v[i], vf32_negate(x.v[i]));
    }
    group power = exp_carefully(x);
    group result = inverse_of_one_plus(power);
    EACH_VECTOR (i)
        result.v[i] = vf32_select(far_left[i], power.v[i], result.v[i]);
    return result;
}

GROUP_STAGE(quick, inverse_of_one_plus(exp_quickly(subtract(splat(0), x))))
GROUP_STAGE(careful, sigmoid_carefully(x))

CHOOSING_STAGE(sigmoid_stage)
{
    return all_smaller(v, EXP_NORMAL_LIMIT) ? quick : careful;
}
