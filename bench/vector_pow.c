/* The vector pow of glibc and of SLEEF, fused into one loop, at the width that the daemon uses. */
#include "bench/rivals.h"

/* Defines `function`_loop. The prototype is here because the headers offer only some widths. */
#define GAMMA_LOOP(function, lanes, features)                                                   \
    typedef float function##_vector __attribute__((vector_size(4 * (lanes)), aligned(4)));      \
    function##_vector function(function##_vector, function##_vector);                           \
    __attribute__((target(features))) static void function##_loop(struct part *part)            \
    {                                                                                           \
        const function##_vector *x = part->work->inputs[0].data;                                \
        function##_vector *out = part->work->output.data;                                       \
        function##_vector exponent = (function##_vector){0} + GAMMA;                            \
        struct gamma_curve curve = gamma_curve(part->work);                                     \
        struct range vectors = share(part, whole_vectors(part->work, lanes));                   \
        bool is_plain = isinf(curve.ceiling);                                                   \
        for (size_t i = vectors.first; is_plain && i < vectors.end; i++)                        \
            out[i] = function(x[i], exponent);                                                  \
        for (size_t i = vectors.first; !is_plain && i < vectors.end; i++) {                     \
            function##_vector power = function(curve.scale * x[i] + curve.shift, exponent);     \
            __auto_type over = power > curve.ceiling;                                           \
            __auto_type ceiling = (__typeof__(over))((function##_vector){0} + curve.ceiling);   \
            out[i] = (function##_vector)((over & ceiling) | (~over & (__typeof__(over))power)); \
        }                                                                                       \
    }

/* allocate() leaves room for the last one. */
static inline int64_t whole_vectors(const struct work *work, int lanes)
{
    return (work->size.channels * (int64_t)plane_elements(work) + lanes - 1) / lanes;
}

#define RUN_AT_THE_DAEMONS_WIDTH(name, avx512, avx2, sse2)                         \
    GAMMA_LOOP(avx512, 16, "avx512f")                                              \
    GAMMA_LOOP(avx2, 8, "avx2")                                                    \
    GAMMA_LOOP(sse2, 4, "sse2")                                                    \
    static void name(struct part *part)                                            \
    {                                                                              \
        at_the_daemons_width(part, avx512##_loop, avx2##_loop, sse2##_loop)(part); \
    }

#if defined(HAVE_LIBMVEC) && defined(__x86_64__)
RUN_AT_THE_DAEMONS_WIDTH(run_libmvec, _ZGVeN16vv_powf, _ZGVdN8vv_powf, _ZGVbN4vv_powf)
#elif defined(HAVE_LIBMVEC)
GAMMA_LOOP(_ZGVnN4vv_powf, 4, "+simd")
#define run_libmvec _ZGVnN4vv_powf_loop
#else
#define run_libmvec NULL
#endif

#if defined(HAVE_SLEEF) && defined(__x86_64__)
RUN_AT_THE_DAEMONS_WIDTH(run_sleef, Sleef_powf16_u10avx512f, Sleef_powf8_u10avx2,
                         Sleef_powf4_u10sse2)
#elif defined(HAVE_SLEEF) && defined(__aarch64__)
GAMMA_LOOP(Sleef_powf4_u10, 4, "+simd")
#define run_sleef Sleef_powf4_u10_loop
#else
#define run_sleef NULL
#endif

const struct rival libmvec_gamma = {"libmvec", .run = run_libmvec};
const struct rival sleef_gamma = {"SLEEF", .run = run_sleef};
