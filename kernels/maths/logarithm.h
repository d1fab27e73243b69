/* The first step of log, log10 and pow: taking the power of two out of x. */
#pragma once

#include "kernels/maths/maths.h"

/* x = 2^exponent * z, with z in [lowest, 2 * lowest). */
struct factored {
    group exponent;
    group z;
    /* Its fraction bits tell how far through that range z lies. */
    group position;
};

/* For positive normal x. */
SIMD_INLINE struct factored factor_quickly(group x, float lowest)
{
    struct factored result;
    EACH_VECTOR (i) {
        vu32 position = (vu32)x.v[i] - (vu32)vf32_splat(lowest);
        result.position.v[i] = (vf32)position;
        result.exponent.v[i] = vf32_from_i32((vi32)position >> FRACTION_BITS);
        result.z.v[i] = (vf32)((position & FRACTION_MASK) + (vu32)vf32_splat(lowest));
    }
    return result;
}

/* Makes subnormals normal, and sets `lift` to what that adds to each exponent. */
SIMD_INLINE group normalise(group x, group *lift)
{
    EACH_VECTOR (i) {
        mask32 subnormal = vf32_less(x.v[i], vf32_splat(0x1p-126f));
        x.v[i] = vf32_select(subnormal, vf32_multiply(x.v[i], vf32_splat(0x1p23f)), x.v[i]);
        lift->v[i] = vf32_select(subnormal, vf32_splat(23), vf32_splat(0));
    }
    return x;
}

SIMD_INLINE struct factored factor_carefully(group x, float lowest)
{
    group lift;
    struct factored result = factor_quickly(normalise(x, &lift), lowest);
    result.exponent = subtract(result.exponent, lift);
    return result;
}

/* Corrects a logarithm of x where x is 0, infinity or NaN. */
SIMD_INLINE group with_log_limits(group result, group x)
{
    EACH_VECTOR (i) {
        vf32 finite = vf32_select(vf32_less(x.v[i], vf32_splat(INFINITY)), result.v[i], x.v[i]);
        result.v[i] = vf32_select(vf32_equal(x.v[i], vf32_splat(0)), vf32_splat(-INFINITY), finite);
    }
    return result;
}

SIMD_INLINE group nan_if_negative(group result, group x)
{
    EACH_VECTOR (i)
        result.v[i] = vf32_select(vf32_less(x.v[i], vf32_splat(0)), vf32_splat(NAN), result.v[i]);
    return result;
}
