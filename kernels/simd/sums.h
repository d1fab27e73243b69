/* What a float sum along memory needs. sums/generic.h documents the names. */
#pragma once

#include "kernels/simd/simd.h"

#include ISA_HEADER_IN(sums)

/* Three rounds of vf32_add_neighbours(), which leave one vector of eight. */
SIMD_INLINE vf32 vf32_add_eights(const vf32 v[8])
{
#ifdef ISA_AVX2
    /* Only the last round need cross the halves. */
    vf32 front = add_within_halves(add_within_halves(v[0], v[1]), add_within_halves(v[2], v[3]));
    vf32 back = add_within_halves(add_within_halves(v[4], v[5]), add_within_halves(v[6], v[7]));
    return add_across_halves(front, back);
#else
    return vf32_add_neighbours(
        vf32_add_neighbours(vf32_add_neighbours(v[0], v[1]), vf32_add_neighbours(v[2], v[3])),
        vf32_add_neighbours(vf32_add_neighbours(v[4], v[5]), vf32_add_neighbours(v[6], v[7])));
#endif
}
