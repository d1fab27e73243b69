#include "tests/kernels/maths/accuracy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With glibc's vector functions, 2^32 references take seconds. */
#if defined(__x86_64__) && !defined(__clang__) && __GLIBC_PREREQ(2, 35)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
__attribute__((simd("notinbranch"))) double exp(double), log(double), tanh(double);
#else
#define VECTORISED
#endif

const struct function unary_functions[UNARY_FUNCTIONS] = {
    {"exp", OP_EXP, 2},   {"log", OP_LOG, 2},         {"log10", OP_LOG10, 2},
    {"tanh", OP_TANH, 3}, {"sigmoid", OP_SIGMOID, 3},
};
const struct function general_pow = {"pow", OP_POW, 2};
const struct function uniform_pow = {"pow", OP_POW_UNIFORM, 2};

float float_from_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

void batch_choose_powers(struct batch *batch, uint32_t seed)
{
    unsigned short random[3] = {0, (unsigned short)seed, (unsigned short)(seed >> 16)};
    /* Some batches must hold ordinary pairs alone, to reach the quick stages. */
    double binades = exp2(erand48(random) * 12 - 5);
    double reach = seed % 2 ? 152 : 60;
    for (int i = 0; i < BATCH; i++) {
        double log2_x = (2 * erand48(random) - 1) * binades;
        batch->x[i] = (float)exp2(log2_x);
        batch->y[i] = (float)((2 * erand48(random) - 1) * reach / log2_x);
    }
}

/* The vector functions are slow where a result overflows, and no float tells the difference. */
static inline double tamed(double x)
{
    return fabs(x) > 200 ? copysign(200, x) : x;
}

/* They are slow for negative numbers too. */
static inline double quick_log(double x)
{
    return log(fabs(x)) * (x < 0 ? NAN : 1);
}

VECTORISED void batch_solve(struct batch *batch, enum operation operation)
{
    const float *x = batch->x;
    double *expected = batch->expected;
    switch (operation) {
    case OP_EXP:
        for (int i = 0; i < BATCH; i++)
            expected[i] = exp(tamed(x[i]));
        break;
    case OP_LOG:
    case OP_LOG10:
        for (int i = 0; i < BATCH; i++)
            expected[i] = quick_log(x[i]) * (operation == OP_LOG ? 1 : M_LOG10E);
        break;
    case OP_TANH:
        for (int i = 0; i < BATCH; i++)
            expected[i] = tanh(tamed(x[i]));
        break;
    case OP_SIGMOID:
        for (int i = 0; i < BATCH; i++)
            expected[i] = 1 / (1 + exp(-tamed(x[i])));
        break;
    default:
        for (int i = 0; i < BATCH; i++)
            expected[i] = pow((double)x[i], (double)batch->y[i]);
    }
}

void run_stage(const struct kernels *kernels, stage_function stage, const float *x, const float *y,
               float *results)
{
    const struct map_kernels *map = kernels->map;
    const struct stage_set *words = map->stages[LANES_I32];
    const struct stage program[] = {
        {words->load[TD_F32].stream, (char *)x, SIZE_MAX, .prefetches = false},
        {stage, (char *)y, SIZE_MAX, .prefetches = false},
        {words->store[TD_F32], (char *)results, SIZE_MAX, .prefetches = false},
        {0},
    };
    map->run(program, BATCH, map->block_bytes / sizeof(float));
}

/* Infinity counts as 2^128, the float that would follow the largest. */
static inline double capped(double x)
{
    return fabs(x) > 0x1p128 ? copysign(0x1p128, x) : x;
}

static inline double ulp_error(double result, double expected)
{
    uint64_t bits;
    double size = fabs(capped(expected)) < 0x1p-126 ? 0x1p-126 : fabs(capped(expected));
    memcpy(&bits, &size, sizeof bits);
    bits = ((uint64_t)(2 * 1023 + 23) - (bits >> 52)) << 52;
    double ulps_in_one;
    memcpy(&ulps_in_one, &bits, sizeof bits);

    double error = fabs(capped(result) - capped(expected)) * ulps_in_one;
    /* C99's special cases allow no error. */
    bool is_special = (expected == 0) | (fabs(expected) > 0x1p129);
    bool is_right = (copysign(1, result) == copysign(1, expected)) & !(is_special & (error > 0));
    error = (is_right & !isnan(error)) ? error : INFINITY;
    return (isnan(result) & isnan(expected)) ? 0 : error;
}

/* ARMv7's NEON may take a subnormal input or result for zero. */
static bool is_excused(const struct batch *batch, int i, const struct kernels *kernels)
{
#ifdef __arm__
    const bool is_armv7 = true;
#else
    const bool is_armv7 = false;
#endif
    bool has_subnormal = fpclassify(batch->x[i]) == FP_SUBNORMAL ||
                         fpclassify(batch->y[i]) == FP_SUBNORMAL ||
                         (batch->expected[i] != 0 && fabs(batch->expected[i]) < 0x1.000004p-126);
    return is_armv7 && has_subnormal && strcmp(kernels->name, "neon") == 0;
}

VECTORISED void batch_measure(const struct batch *batch, const struct kernels *kernels,
                              enum operation operation, struct worst_case *worst)
{
    float results[BATCH];
    double errors[BATCH];
    run_stage(kernels, kernels->map->maths[operation].stream, batch->x, batch->y, results);
    int64_t worse = 0;
    for (int i = 0; i < BATCH; i++) {
        errors[i] = ulp_error(results[i], batch->expected[i]);
        worse += errors[i] > worst->ulp;
    }
    for (int i = 0; worse && i < BATCH; i++) {
        if (errors[i] > worst->ulp && !is_excused(batch, i, kernels))
            *worst = (struct worst_case){errors[i], batch->x[i], batch->y[i]};
    }
}
