#pragma once

#include "kernels/simd/simd.h"

/* Always multiplies: where comparing flushes a subnormal x, as on ARMv7, so does the result. */
SIMD_INLINE vf32 vf32_prelu(vf32 x, vf32 slope)
{
    return vf32_multiply(x, vf32_select(vf32_less(x, vf32_splat(0)), slope, vf32_splat(1)));
}
