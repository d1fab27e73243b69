/*
 * tanh(x).
 *
 * Worst error: 1.36 ULP with FMA, at 0x1.444a5ep-1; 1.35 without, at 0x1.4370e8p-1.
 */
#include "kernels/maths/exponential.h"

/* From here on the result rounds to 1. */
#define FLAT_FROM 10.0f

/* 1 - 2 / (e^2x + 1), which cancels near zero; a polynomial serves there, and passes NaN on. */
SIMD_INLINE group hyperbolic_tangent(group x)
{
    group size = absolute(x);
    group capped;
    EACH_VECTOR (i) {
        mask32 sloping = vf32_less(size.v[i], vf32_splat(FLAT_FROM));
        capped.v[i] = vf32_select(sloping, size.v[i], vf32_splat(FLAT_FROM));
    }
    group power = exp_quickly(add(capped, capped));
    group far = subtract(splat(1), divide(splat(2), add(power, splat(1))));

    group square = multiply(size, size);
    group near = multiply_add(multiply(square, POLYNOMIAL(square, tanh_series)), size, size);
    EACH_VECTOR (i) {
        mask32 is_far = vf32_less_equal(vf32_splat(TANH_SERIES_LIMIT), size.v[i]);
        vi32 sign = (vi32)x.v[i] & INT32_MIN;
        x.v[i] = (vf32)((vi32)vf32_select(is_far, far.v[i], near.v[i]) | sign);
    }
    return x;
}

GROUP_STAGE(any_input, hyperbolic_tangent(x))

CHOOSING_STAGE(tanh_stage)
{
    return any_input;
}
