/* The curve that covers both rows of pow, and the loops of fused_gamma.c. */
#pragma once

#include <math.h>
#include <stddef.h>

#define GAMMA 2.2f

struct gamma_curve {
    float scale, shift, ceiling;
};

static inline float gamma_of_one(float x, struct gamma_curve curve)
{
    return fminf(powf(curve.scale * x + curve.shift, GAMMA), curve.ceiling);
}

typedef void gamma_loop(float *to, const float *from, size_t count, struct gamma_curve curve);

gamma_loop fused_gamma_generic, fused_gamma_avx2, fused_gamma_avx512, fused_gamma_neon;
