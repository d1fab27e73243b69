/* What the daemon is timed against. Each reads its row's inputs in the order listed there. */
#pragma once

#include "bench/bench.h"

#include <math.h>

#define GAMMA 2.2f

/* min(pow(scale * x + shift, GAMMA), ceiling), which covers both rows of pow. */
struct gamma_curve {
    float scale, shift, ceiling;
};

static inline struct gamma_curve gamma_curve(const struct work *work)
{
    if (work->input_count == 1)
        return (struct gamma_curve){1, 0, INFINITY};
    const float *scale = work->inputs[1].data;
    const float *shift = work->inputs[2].data;
    return (struct gamma_curve){*scale, *shift, 1};
}

/* loops.c */
extern const struct rival loop_binary, loop_multiply_i32, loop_relu, loop_prelu, loop_residual;
extern const struct rival loop_normalise, loop_normalise_to_planes, loop_gamma, loop_maxpool;
extern const struct rival plain_copy;

/* xnnpack.c */
extern const struct rival xnnpack_binary, xnnpack_relu, xnnpack_prelu, xnnpack_residual;
extern const struct rival xnnpack_normalise, xnnpack_maxpool, xnnpack_maxpool_nhwc;

/* vector_pow.c */
extern const struct rival libmvec_gamma, sleef_gamma;

/* echo.c */
extern const struct rival bare_echo;
