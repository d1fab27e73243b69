/* What the daemon is timed against. Each reads its row's inputs in the order listed there. */
#pragma once

#include "bench/bench.h"
#include "bench/fused_gamma.h"

#include <math.h>
#include <string.h>

static inline struct gamma_curve gamma_curve(const struct work *work)
{
    if (work->input_count == 1)
        return (struct gamma_curve){1, 0, INFINITY};
    const float *scale = work->inputs[1].data;
    const float *shift = work->inputs[2].data;
    return (struct gamma_curve){*scale, *shift, 1};
}

typedef void run_function(struct part *part);

static inline run_function *at_the_daemons_width(const struct part *part, run_function *avx512,
                                                 run_function *avx2, run_function *sse2)
{
    if (strcmp(part->work->isa, "avx512") == 0)
        return avx512;
    return strcmp(part->work->isa, "avx2") == 0 ? avx2 : sse2;
}

#define INLINE static inline __attribute__((always_inline))

/* Defines run_`loop`, which is the INLINE function `loop`, built for the daemon's instructions. */
#ifdef __x86_64__
#define VECTORISED(loop)                                                           \
    BUILT_FOR(loop, avx512, "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")       \
    BUILT_FOR(loop, avx2, "avx2")                                                  \
    BUILT_FOR(loop, sse2, "sse2")                                                  \
    static void run_##loop(struct part *part)                                      \
    {                                                                              \
        at_the_daemons_width(part, loop##_avx512, loop##_avx2, loop##_sse2)(part); \
    }
#define BUILT_FOR(loop, isa, features)                                            \
    __attribute__((target(features))) static void loop##_##isa(struct part *part) \
    {                                                                             \
        loop(part);                                                               \
    }
#else
#define VECTORISED(loop)                      \
    static void run_##loop(struct part *part) \
    {                                         \
        loop(part);                           \
    }
#endif

/* loops.c */
extern const struct rival loop_binary, loop_multiply_i32, loop_relu, loop_prelu, loop_residual;
extern const struct rival loop_normalise, loop_normalise_to_planes, loop_maxpool;
extern const struct rival loop_gamma, loop_fused_gamma;

/* bytes.c */
extern const struct rival bytes_moved, bytes_streamed;

/* xnnpack.c */
extern const struct rival xnnpack_binary, xnnpack_relu, xnnpack_prelu, xnnpack_residual;
extern const struct rival xnnpack_normalise, xnnpack_maxpool, xnnpack_maxpool_nhwc;

/* vector_pow.c */
extern const struct rival libmvec_gamma, sleef_gamma;

/* echo.c */
extern const struct rival bare_echo;
