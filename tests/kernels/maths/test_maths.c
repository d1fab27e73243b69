/* A sample of what `make sweep-maths` covers in full, and the promises that are exact. */
#include "tests/kernels/maths/accuracy.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Each stands for its negative too. They include both sides of every test that picks a method. */
static const float edges[] = {
    0,        FLT_TRUE_MIN, 1e-40f,   FLT_MIN,  1e-30f,      0x1p-64f, 0x1p-32f,   1e-7f,
    0.1f,     0.4545f,      0.5f,     0.625f,   0.99999994f, 1,        1.0000001f, 1.5f,
    2,        2.2f,         2.5f,     3,        3.5f,        3.8999f,  3.9f,       4,
    5,        7.3f,         10,       86.9999f, 87,          87.4f,    88.72f,     88.73f,
    103.9f,   104,          105,      127,      128,         149,      150,        8388607.5f,
    8388609,  16777215,     16777216, 0x1p31f,  0x1p32f,     0x1p64f,  1e30f,      FLT_MAX,
    INFINITY, NAN,
};

static float edge(int i)
{
    float size = edges[i / 2 % COUNT(edges)];
    return i % 2 ? -size : size;
}

static void fill(float *values, float value)
{
    for (int i = 0; i < BATCH; i++)
        values[i] = value;
}

static void check_batch(struct batch *batch, const struct function *function)
{
    batch_solve(batch, function->operation);
    for (int set = 0; kernels_available(set); set++) {
        struct worst_case worst = {0};
        batch_measure(batch, kernels_available(set), function->operation, &worst);
        if (worst.ulp > function->bound)
            cr_assert_fail("%s on %s is %g ULP off at x = %a, y = %a", function->name,
                           kernels_available(set)->name, worst.ulp, worst.x, worst.y);
    }
}

static float apply(const struct kernels *kernels, enum operation operation, float x, float y)
{
    struct batch batch;
    float results[BATCH];
    fill(batch.x, x);
    fill(batch.y, y);
    run_stage(kernels, kernels->map->maths[operation].stream, batch.x, batch.y, results);
    return results[0];
}

static bool same_float(float a, float b)
{
    return (a == b && signbit(a) == signbit(b)) || (isnan(a) && isnan(b));
}

Test(maths, functions_of_one_argument_keep_their_bounds)
{
    struct batch batch = {0};
    /* One batch for each sign and exponent. */
    for (uint32_t top = 0; top < 512; top++) {
        for (uint32_t i = 0; i < BATCH; i++)
            batch.x[i] = float_from_bits(top << 23 | (i * 8191 + top));
        for (int i = 0; i < UNARY_FUNCTIONS; i++)
            check_batch(&batch, &unary_functions[i]);
    }
    for (int i = 0; i < BATCH; i++)
        batch.x[i] = edge(i);
    for (int i = 0; i < UNARY_FUNCTIONS; i++)
        check_batch(&batch, &unary_functions[i]);
}

Test(maths, pow_keeps_its_bound)
{
    struct batch batch;
    for (uint32_t seed = 0; seed < 400; seed++) {
        batch_choose_powers(&batch, seed);
        check_batch(&batch, &general_pow);
        fill(batch.y, seed % 2 ? batch.y[0] : (float)seed / 40 - 5);
        check_batch(&batch, &uniform_pow);
    }
}

Test(maths, pow_follows_c99_on_every_pair_of_edges)
{
    struct batch batch;
    for (int i = 0; i < BATCH; i++)
        batch.x[i] = edge(i);
    for (int i = 0; i < 2 * COUNT(edges); i++) {
        fill(batch.y, edge(i));
        check_batch(&batch, &general_pow);
        check_batch(&batch, &uniform_pow);
    }
}

/* Every ordinary lane, first among its own kind and then with an edge in each block. */
static void check_independence(const struct kernels *kernels, enum operation operation,
                               const struct batch *batch, float intruder)
{
    enum {
        SPACING = 13
    };
    float mixed[BATCH];
    float before[BATCH];
    float after[BATCH];
    for (int i = 0; i < BATCH; i++)
        mixed[i] = i % SPACING ? batch->x[i] : intruder;
    stage_function stage = kernels->map->maths[operation].stream;
    run_stage(kernels, stage, batch->x, batch->y, before);
    run_stage(kernels, stage, mixed, batch->y, after);
    float alone = apply(kernels, operation, intruder, batch->y[0]);
    for (int i = 0; i < BATCH; i++) {
        if (!same_float(after[i], i % SPACING ? before[i] : alone))
            cr_assert_fail("operation %d on %s: %a changes beside %a", operation, kernels->name,
                           mixed[i], intruder);
    }
}

Test(maths, a_result_does_not_depend_on_other_lanes)
{
    struct batch batch;
    unsigned short random[3] = {0};
    for (int e = 0; e < 2 * COUNT(edges); e++) {
        for (int i = 0; i < BATCH; i++)
            batch.x[i] = (float)exp2(erand48(random) * 12 - 6);
        fill(batch.y, e % 3 ? 2.2f : -3.8f);
        for (int set = 0; kernels_available(set); set++) {
            check_independence(kernels_available(set), OP_POW, &batch, edge(e));
            check_independence(kernels_available(set), OP_POW_UNIFORM, &batch, edge(e));
            for (int i = 0; i < UNARY_FUNCTIONS; i++)
                check_independence(kernels_available(set), unary_functions[i].operation, &batch,
                                   edge(e));
        }
    }
}

Test(maths, a_broadcast_exponent_gives_the_same_bits_as_a_repeated_one)
{
    struct batch batch;
    float streamed[BATCH];
    float broadcast[BATCH];
    for (int e = 0; e < 2 * COUNT(edges); e++) {
        batch_choose_powers(&batch, (uint32_t)e);
        fill(batch.y, edge(e));
        for (int set = 0; kernels_available(set); set++) {
            const struct kernels *kernels = kernels_available(set);
            run_stage(kernels, kernels->map->maths[OP_POW].stream, batch.x, batch.y, streamed);
            run_stage(kernels, kernels->map->maths[OP_POW].scalar, batch.x, batch.y, broadcast);
            for (int i = 0; i < BATCH; i++) {
                if (!same_float(streamed[i], broadcast[i]))
                    cr_assert_fail("%s: pow(%a, %a)", kernels->name, batch.x[i], batch.y[i]);
            }
        }
    }
}

Test(maths, a_square_is_one_multiplication)
{
    struct batch batch;
    float results[BATCH];
    batch_choose_powers(&batch, 1);
    fill(batch.y, 2);
    for (int set = 0; kernels_available(set); set++) {
        const struct kernels *kernels = kernels_available(set);
        run_stage(kernels, kernels->map->maths[OP_POW_UNIFORM].scalar, batch.x, batch.y, results);
        for (int i = 0; i < BATCH; i++)
            cr_assert_eq(results[i], batch.x[i] * batch.x[i]);
    }
}

Test(maths, whole_answers_are_exact)
{
    for (int set = 0; kernels_available(set); set++) {
        const struct kernels *kernels = kernels_available(set);
        for (int base = -20; base <= 20; base++) {
            float power = 1;
            for (int y = 0; y < 24 && fabsf(power) < 0x1p24f; y++) {
                cr_assert_eq(apply(kernels, OP_POW, (float)base, (float)y), power);
                cr_assert_eq(apply(kernels, OP_POW_UNIFORM, (float)base, (float)y), power);
                power *= (float)base;
            }
        }
        for (int digits = 0; digits <= 10; digits++)
            cr_assert_eq(apply(kernels, OP_LOG10, (float)pow(10, digits), 0), (float)digits);
        for (int hundredths = -450; hundredths <= 450; hundredths++)
            cr_assert_eq(apply(kernels, OP_POW_UNIFORM, 1, (float)hundredths / 100), 1,
                         "%s: 1^%d%%", kernels->name, hundredths);
        cr_assert_eq(apply(kernels, OP_POW, FLT_MAX, 1), FLT_MAX);
        cr_assert_eq(apply(kernels, OP_EXP, 0, 0), 1);
        cr_assert_eq(apply(kernels, OP_SIGMOID, 0, 0), 0.5f);
        cr_assert_eq(apply(kernels, OP_SIGMOID, INFINITY, 0), 1);
        cr_assert_eq(apply(kernels, OP_TANH, -INFINITY, 0), -1);
    }
}
