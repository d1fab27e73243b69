/* Rounding for instruction sets that have no instruction for it. Include after the arithmetic. */
#pragma once

SIMD_INLINE vf32 with_sign_of(vf32 magnitude, vf32 sign)
{
    return (vf32)(((vi32)magnitude & INT32_MAX) | ((vi32)sign & INT32_MIN));
}

/* Half to even. */
SIMD_INLINE vf32 vf32_round(vf32 x)
{
    /* From 2^23 up a float has no fraction, so adding that much rounds. */
    vf32 shift = vf32_splat(0x1p23f);
    vf32 magnitude = (vf32)((vi32)x & INT32_MAX);
    vf32 rounded = vf32_subtract(vf32_add(magnitude, shift), shift);
    return vf32_select(vf32_less(magnitude, shift), with_sign_of(rounded, x), x);
}

SIMD_INLINE vf32 vf32_floor(vf32 x)
{
    vf32 nearest = vf32_round(x);
    return vf32_select(vf32_less(x, nearest), vf32_subtract(nearest, vf32_splat(1)), nearest);
}

SIMD_INLINE vf32 vf32_ceil(vf32 x)
{
    vf32 nearest = vf32_round(x);
    vf32 above = with_sign_of(vf32_add(nearest, vf32_splat(1)), x);
    return vf32_select(vf32_less(nearest, x), above, nearest);
}
