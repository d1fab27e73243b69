/*
 * The limit that arithmetic sets on pow: the daemon's own formula as one loop, with no stages and
 * no test for unusual inputs. Like a kernel, it is compiled once for each instruction set.
 */
#include "kernels/simd/isa.h"

#ifdef ISA_AVX2
/* With more, 16 registers are too few. */
#define GROUP_VECTORS 4
#endif

#include "bench/fused_gamma.h"
#include "kernels/maths/gamma.h"

enum {
    GROUP_LANES = GROUP_VECTORS * LANES_32,
};

SIMD_INLINE void apply_to_group(float *to, const float *from, struct gamma_curve curve, bool clips)
{
    group x = GROUP_OF(vf32_load(from + i * LANES_32));
    if (clips)
        x = add(multiply(x, splat(curve.scale)), splat(curve.shift));
    x = gamma_quickly(x, GAMMA);
    if (clips)
        x = GROUP_OF((vf32)vi32_min((vi32)x.v[i], (vi32)vf32_splat(curve.ceiling)));
    (void)GROUP_OF((vf32_store(to + i * LANES_32, x.v[i]), x.v[i]));
}

void ISA_SYMBOL(fused_gamma)(float *to, const float *from, size_t count, struct gamma_curve curve)
{
    size_t whole = count - count % GROUP_LANES;
    if (isinf(curve.ceiling)) {
        for (size_t at = 0; at < whole; at += GROUP_LANES)
            apply_to_group(to + at, from + at, curve, false);
    } else {
        for (size_t at = 0; at < whole; at += GROUP_LANES)
            apply_to_group(to + at, from + at, curve, true);
    }
    for (size_t at = whole; at < count; at++)
        to[at] = gamma_of_one(from[at], curve);
}
