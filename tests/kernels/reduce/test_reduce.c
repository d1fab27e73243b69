#include "tests/kernels/harness.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum function {
    SUM,
    MEAN,
    AMAX,
    AMIN,
    ARGMAX,
    ARGMIN,
};

static const char *const names[] = {"sum", "mean", "amax", "amin", "argmax", "argmin"};

/* [outer, length, inner] for each way to cut a reduction, on both sides of its limits. */
static const int64_t shapes[][3] = {
    {1, 1, 1},     {1, 63, 1},    {1, 64, 1},     {3, 79, 1},    {2, 255, 1},   {70, 257, 1},
    {1, 16384, 1}, {2, 16385, 1}, {1, 50001, 1},  {4100, 3, 1},  {130, 2, 1},   {67, 21, 1},
    {1, 9001, 3},  {3, 700, 2},   {2, 600, 7},    {1, 1300, 15}, {1, 1100, 16}, {1, 600, 40},
    {40, 5, 3},    {1, 257, 64},  {2, 80, 130},   {1, 129, 300}, {1, 9, 4200},  {3, 1, 70},
    {5, 31, 1},    {5, 32, 1},    {3, 127, 1},    {3, 128, 1},   {2, 513, 1},   {19, 1025, 1},
    {33, 85, 1},   {3, 8200, 1},  {1, 16, 17000}, {2, 4101, 3},  {9, 70, 3},
};

static enum td_dtype result_dtype(enum function function, enum td_dtype dtype)
{
    if (function == AMAX || function == AMIN)
        return dtype;
    return function == SUM || function == MEAN ? TD_F32 : TD_I32;
}

static bool is_better(enum function function, double candidate, double best)
{
    if (isnan(best) || isnan(candidate))
        return !isnan(best);
    if (candidate == best && function == AMAX)
        return signbit(best) && !signbit(candidate);
    if (candidate == best && function == AMIN)
        return !signbit(best) && signbit(candidate);
    return function == AMAX || function == ARGMAX ? candidate > best : candidate < best;
}

struct expectation {
    double value;
    double tolerance;
};

/* Of `length` elements, `step` apart. Integer sums this short are exact in a double. */
static struct expectation expect(enum function function, const struct tensor *x, int64_t first,
                                 int64_t length, int64_t step)
{
    double sum = 0;
    double magnitude = 0;
    double best = tensor_get(x, first);
    int64_t position = 0;
    for (int64_t i = 0; i < length; i++) {
        double element = tensor_get(x, first + i * step);
        sum += element;
        magnitude += fabs(element);
        if (is_better(function, element, best)) {
            best = element;
            position = i;
        }
    }
    if (function != SUM && function != MEAN)
        return (struct expectation){function < ARGMAX ? best : (double)position, 0};
    double divisor = function == MEAN ? (double)length : 1;
    if (x->view.layout.dtype != TD_F32)
        return (struct expectation){(float)(sum / divisor), 0};
    double roundings = log2((double)length) + 3;
    return (struct expectation){sum / divisor, roundings * 0x1p-24 * magnitude / divisor};
}

/* Reduces the middle axis of x, on every instruction set. */
static void check(uint64_t *random, enum function function, const struct tensor *x)
{
    const struct td_layout *layout = &x->view.layout;
    int64_t length = layout->shape.size[1];
    int64_t inner = layout->shape.size[2];
    char program[64];
    snprintf(program, sizeof program, "y = %s(x, axis=1)", names[function]);
    struct td_shape shape = {2, {layout->shape.size[0], inner}};

    struct tensor y[4];
    int sets = 0;
    for (; kernels_available(sets); sets++) {
        y[sets] =
            tensor_new(random, "y", result_dtype(function, layout->dtype), shape, STRIDES_RANDOM);
        run_program(kernels_available(sets), program, x, 1, &y[sets]);
    }
    for (int64_t i = 0; i < td_shape_elements(&shape); i++) {
        struct expectation expected =
            expect(function, x, i / inner * length * inner + i % inner, length, inner);
        for (int set = 0; set < sets; set++) {
            double actual = tensor_get(&y[set], i);
            if (same_number(actual, expected.value) ||
                (expected.tolerance > 0 && fabs(actual - expected.value) <= expected.tolerance))
                continue;
            cr_assert_fail("%s on %s, %s %s: element %" PRId64 " is %.9g, not %.9g", program,
                           kernels_available(set)->name, td_dtype_name(layout->dtype),
                           td_shape_format(&layout->shape).text, i, actual, expected.value);
        }
    }
    for (int set = 0; set < sets; set++)
        tensor_free(&y[set]);
}

static struct tensor random_input(uint64_t *random, enum td_dtype dtype, const int64_t *size)
{
    struct td_shape shape = {3, {size[0], size[1], size[2]}};
    struct tensor x = tensor_new(random, "x", dtype, shape,
                                 random_next(random) >> 31 ? STRIDES_RANDOM : STRIDES_DENSE);
    tensor_randomise(&x, random, false);
    return x;
}

static void fill(struct tensor *x, double number)
{
    int64_t elements = td_shape_elements(&x->view.layout.shape);
    for (int64_t i = 0; i < elements; i++)
        tensor_set(x, i, number);
}

Test(reduce, every_function_dtype_and_shape)
{
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        for (int dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
            struct tensor x = random_input(&random, dtype, shapes[i]);
            for (int function = SUM; function <= ARGMIN; function++)
                check(&random, function, &x);
            tensor_free(&x);
        }
    }
}

Test(reduce, nans_infinities_and_signed_zeros_anywhere)
{
    static const double values[] = {0.0, -0.0, NAN, -(double)NAN, INFINITY, -INFINITY, 42};
    const int count = sizeof values / sizeof *values;
    uint64_t random = 2;
    for (int trial = 0; trial < count * count; trial++) {
        const int64_t *size =
            shapes[random_between(&random, 0, sizeof shapes / sizeof *shapes - 1)];
        struct tensor x = random_input(&random, TD_F32, size);
        fill(&x, values[trial / count]);
        int64_t last = td_shape_elements(&x.view.layout.shape) - 1;
        for (int64_t i = 0; i < 2 * size[0] * size[2]; i++)
            tensor_set(&x, random_between(&random, 0, last), values[trial % count]);
        for (int function = AMAX; function <= ARGMIN; function++)
            check(&random, function, &x);
        tensor_free(&x);
    }
}

Test(reduce, the_best_element_is_found_in_the_last_place)
{
    uint64_t random = 3;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        struct tensor x = random_input(&random, i % 2 ? TD_U8 : TD_I16, shapes[i]);
        fill(&x, 7);
        tensor_set(&x, td_shape_elements(&x.view.layout.shape) - 1, 8);
        check(&random, ARGMAX, &x);
        tensor_free(&x);
    }
}

Test(reduce, the_first_of_equals_is_found_in_every_place)
{
    uint64_t random = 9;
    for (int dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
        const int64_t length = 601;
        struct tensor x = random_input(&random, dtype, (int64_t[]){length, length, 1});
        fill(&x, 7);
        for (int64_t row = 0; row < length; row++) {
            tensor_set(&x, row * length + row, 8);
            tensor_set(&x, row * length + random_between(&random, row, length - 1), 8);
        }
        check(&random, ARGMAX, &x);
        tensor_free(&x);
    }
}

Test(reduce, sums_of_the_extreme_integers_do_not_wrap)
{
    static const int64_t longest[][3] = {{1, 16384, 1}, {1, 256, 64}, {1, 40000, 1}};
    uint64_t random = 4;
    for (int dtype = TD_I32; dtype < TD_DTYPE_COUNT; dtype++) {
        for (int i = 0; i < 6; i++) {
            struct tensor x = random_input(&random, dtype, longest[i / 2]);
            fill(&x, i % 2 ? td_dtypes[dtype].highest : td_dtypes[dtype].lowest);
            check(&random, SUM, &x);
            check(&random, MEAN, &x);
            tensor_free(&x);
        }
    }
}

Test(reduce, a_long_float_sum_of_one_sign_does_not_drift)
{
    static const int64_t sizes[][3] = {{1, 300000, 1}, {1, 100000, 3}, {1, 17000, 17}};
    uint64_t random = 5;
    for (int i = 0; i < 3; i++) {
        struct tensor x = random_input(&random, TD_F32, sizes[i]);
        fill(&x, 0.1);
        check(&random, SUM, &x);
        tensor_free(&x);
    }
}

Test(reduce, a_float_sum_depends_only_on_the_shape)
{
    uint64_t random = 6;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        struct tensor x = random_input(&random, TD_F32, shapes[i]);
        struct tensor moved = tensor_new(&random, "x", TD_F32, x.view.layout.shape, STRIDES_RANDOM);
        kernels_available(0)->copy(&moved.view, &x.view);
        struct td_shape shape = {2, {shapes[i][0], shapes[i][2]}};
        struct tensor whole = tensor_new(&random, "y", TD_F32, shape, STRIDES_DENSE);
        run_program(kernels_available(0), "y = sum(x, 1)", &x, 1, &whole);

        /* Other strides, a fused input, and tiles that have only some of the columns. */
        static const char *const programs[] = {
            "y = sum(x, 1)",
            "y = sum(-(-x), 1)",
            "y = concat([sum(x, 1)[:, :1], sum(x * 1, 1)[:, 1:]], axis=1)",
        };
        struct tensor y = tensor_new(&random, "y", TD_F32, shape, STRIDES_DENSE);
        for (int run = 0; kernels_available(run / 3); run++) {
            run_program(kernels_available(run / 3), programs[run % 3], &moved, 1, &y);
            cr_assert(memcmp(y.view.data, whole.view.data, td_layout_bytes(&y.view.layout)) == 0,
                      "%s on %s, %s", programs[run % 3], kernels_available(run / 3)->name,
                      td_shape_format(&x.view.layout.shape).text);
        }
        tensor_free(&y);
        tensor_free(&whole);
        tensor_free(&moved);
        tensor_free(&x);
    }
}

Test(reduce, deviations_have_the_bits_of_the_same_terms_summed_plainly)
{
    static const char *const programs[][2] = {
        {"y = sum((x - c) ** 2, 1)", "y = sum(abs((x - c) ** 2), 1)"},
        {"y = sum(((x - c) ** 2) ** 2, 1)", "y = sum(abs(((x - c) ** 2) ** 2), 1)"},
        {"y = sum((x * 3 - c[0]) ** 2, 1)", "y = sum(abs((x * 3 - c[0]) ** 2), 1)"},
    };
    uint64_t random = 8;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes * TD_DTYPE_COUNT; i++) {
        const int64_t *size = shapes[i / TD_DTYPE_COUNT];
        if (size[2] == 1)
            continue;
        struct tensor inputs[] = {
            random_input(&random, i % TD_DTYPE_COUNT, size),
            tensor_new(&random, "c", TD_F32, (struct td_shape){3, {size[0], 1, size[2]}},
                       STRIDES_RANDOM),
        };
        for (int64_t k = 0; k < size[0] * size[2]; k++)
            tensor_set(&inputs[1], k, (double)random_between(&random, -999, 999) / 7);
        struct td_shape shape = {2, {size[0], size[2]}};
        struct tensor y = tensor_new(&random, "y", TD_F32, shape, STRIDES_DENSE);
        struct tensor plain = tensor_new(&random, "y", TD_F32, shape, STRIDES_DENSE);
        const char *const *pair = programs[random_between(&random, 0, 2)];
        run_program(kernels_available(0), pair[1], inputs, 2, &plain);
        for (int set = 0; kernels_available(set); set++) {
            run_program(kernels_available(set), pair[0], inputs, 2, &y);
            cr_assert(memcmp(y.view.data, plain.view.data, td_layout_bytes(&y.view.layout)) == 0,
                      "%s on %s, %s", pair[0], kernels_available(set)->name,
                      td_shape_format(&inputs[0].view.layout.shape).text);
        }
        tensor_free(&plain);
        tensor_free(&y);
        tensor_free(&inputs[1]);
        tensor_free(&inputs[0]);
    }
}

/* Which element of the result, with the axes of `mask` reduced, an element of x goes into. */
static int64_t result_index(const struct td_shape *shape, unsigned mask, int64_t index)
{
    int64_t result = 0;
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (!(mask >> axis & 1)) {
            result += index % shape->size[axis] * stride;
            stride *= shape->size[axis];
        }
        index /= shape->size[axis];
    }
    return result;
}

static void check_axes(uint64_t *random, enum function function, const struct tensor *x,
                       unsigned mask)
{
    const struct td_layout *layout = &x->view.layout;
    struct td_shape shape = layout->shape;
    char axes[16] = "";
    for (int axis = 0; axis < shape.rank; axis++) {
        if (mask >> axis & 1) {
            shape.size[axis] = 1;
            snprintf(axes + strlen(axes), sizeof axes - strlen(axes), "%d,", axis);
        }
    }
    char program[64];
    snprintf(program, sizeof program, "y = %s(%s, [%s], keepdims=True)", names[function],
             random_between(random, 0, 1) ? "x" : "relu(x)", axes);
    enum td_dtype dtype = result_dtype(function, layout->dtype);
    struct tensor y = tensor_new(random, "y", dtype, shape, STRIDES_RANDOM);
    run_program(kernels_available(0), program, x, 1, &y);

    double *expected = calloc((size_t)td_shape_elements(&shape), sizeof *expected);
    for (int64_t i = td_shape_elements(&layout->shape) - 1; i >= 0; i--) {
        double *into = &expected[result_index(&layout->shape, mask, i)];
        *into = function == SUM ? *into + tensor_get(x, i) : fmax(*into, tensor_get(x, i));
    }
    int64_t wrong = 0;
    for (int64_t i = td_shape_elements(&shape) - 1; i >= 0; i--)
        wrong += tensor_get(&y, i) != expected[i];
    free(expected);
    cr_assert(wrong == 0, "%s on %s", program, td_shape_format(&layout->shape).text);
    tensor_free(&y);
}

Test(reduce, every_set_of_axes)
{
    static const struct td_shape tensors[] = {
        {4, {3, 5, 17, 16}}, {4, {2, 300, 1, 9}}, {4, {4, 3, 2, 260}}, {4, {21, 1, 40, 50}}};
    uint64_t random = 7;
    for (unsigned trial = 0; trial < 4 * 16 * 2; trial++) {
        enum td_dtype dtype = trial / 64 ? TD_F32 : TD_I16;
        struct tensor x = tensor_new(&random, "x", dtype, tensors[trial / 16 % 4], STRIDES_RANDOM);
        /* Small whole numbers, whose sum is the same in any order. */
        for (int64_t i = td_shape_elements(&x.view.layout.shape) - 1; i >= 0; i--)
            tensor_set(&x, i, (double)random_between(&random, 0, 499));
        check_axes(&random, SUM, &x, trial % 16);
        check_axes(&random, AMAX, &x, trial % 16);
        tensor_free(&x);
    }
}
