/* Each exact elementwise kernel, on each instruction set, against scalar C. */
#include "tests/kernels/harness.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

typedef double reference(double x, double y);

/* A double holds the exact result or rounds it harmlessly, so one rounding to f32 remains. */
static double add(double x, double y)
{
    return (float)(x + y);
}
static double subtract(double x, double y)
{
    return (float)(x - y);
}
static double multiply(double x, double y)
{
    return (float)(x * y);
}
static double divide(double x, double y)
{
    return (float)(x / y);
}

static double maximum(double x, double y)
{
    if (isnan(x) || isnan(y))
        return NAN;
    return x > y || (x == y && signbit(y)) ? x : y;
}

static double minimum(double x, double y)
{
    return -maximum(-x, -y);
}
static double prelu(double x, double y)
{
    return x < 0 ? multiply(x, y) : x;
}
static double less(double x, double y)
{
    return x < y;
}
static double less_equal(double x, double y)
{
    return x <= y;
}
static double greater(double x, double y)
{
    return x > y;
}
static double greater_equal(double x, double y)
{
    return x >= y;
}
static double equal(double x, double y)
{
    return x == y;
}
static double not_equal(double x, double y)
{
    return x != y;
}
static double choose(double x, double y)
{
    return x != 0 ? y : x;
}
static double difference(double x, double y)
{
    return fabs(subtract(x, y));
}
static double floor_minus_ceil(double x, double y)
{
    return subtract(floor(x), ceil(y));
}
static double root_times_round(double x, double y)
{
    return multiply((float)sqrt(x), -nearbyint(y));
}
static double shared(double x, double y)
{
    return divide(y, subtract(multiply(add(x, y), add(x, y)), x));
}
static double wrapping_add(double x, double y)
{
    return (int32_t)(uint32_t)((int64_t)x + (int64_t)y);
}
static double wrapping_multiply(double x, double y)
{
    return (int32_t)(uint32_t)((int64_t)x * (int64_t)y);
}
static double bits_and(double x, double y)
{
    return (int32_t)x & (int32_t)y;
}
static double bits_or(double x, double y)
{
    return (int32_t)x | (int32_t)y;
}
static double moved(double x, double y)
{
    return fabs(x - y) > 25;
}
static double saturated_sum(double x, double y)
{
    return fmax(0, fmin(x + y, 255));
}
static double saturated_difference_plus_one(double x, double y)
{
    return fmax(-128, fmin(x - y, 127)) + 1;
}

static double quantised(double x, double y)
{
    double scaled = nearbyint(divide(subtract(divide(x, 255), 0.5), divide(y, 4096)));
    return isnan(scaled) ? 0 : fmax(-128, fmin(scaled, 127)) + 0.0;
}

struct row {
    const char *expression;
    enum td_dtype operands;
    enum td_dtype result;
    reference *reference;
};

static const struct row paddle_rows[] = {
    {"x + y", TD_F32, TD_F32, add},         {"x - y", TD_F32, TD_F32, subtract},
    {"x * y", TD_F32, TD_F32, multiply},    {"x / y", TD_F32, TD_F32, divide},
    {"max(x, y)", TD_F32, TD_F32, maximum}, {"x * y", TD_I32, TD_I32, wrapping_multiply},
    {"prelu(x, y)", TD_F32, TD_F32, prelu},
};

static const struct row other_rows[] = {
    {"min(x, y)", TD_F32, TD_F32, minimum},
    {"abs(x - y)", TD_F32, TD_F32, difference},
    {"floor(x) - ceil(y)", TD_F32, TD_F32, floor_minus_ceil},
    {"sqrt(x) * -round(y)", TD_F32, TD_F32, root_times_round},
    {"y / ((x + y) * (x + y) - x)", TD_F32, TD_F32, shared},
    {"where(x, y, x)", TD_F32, TD_F32, choose},
    {"x < y", TD_F32, TD_U8, less},
    {"x <= y", TD_F32, TD_U8, less_equal},
    {"x > y", TD_F32, TD_U8, greater},
    {"x >= y", TD_F32, TD_U8, greater_equal},
    {"x == y", TD_F32, TD_U8, equal},
    {"x != y", TD_F32, TD_U8, not_equal},
    {"x + y", TD_I32, TD_I32, wrapping_add},
    {"x < y", TD_I32, TD_U8, less},
    {"x & y", TD_I32, TD_I32, bits_and},
    {"x * y", TD_I16, TD_F32, multiply},
    {"x >= y", TD_I16, TD_U8, greater_equal},
    {"max(x, y)", TD_I16, TD_I16, maximum},
    {"x | y", TD_U16, TD_U16, bits_or},
    {"x - y", TD_U16, TD_F32, subtract},
    {"x / y", TD_I8, TD_F32, divide},
    {"where(x, y, x)", TD_I8, TD_I8, choose},
    {"i16(i8(x - y) + 1)", TD_I8, TD_I16, saturated_difference_plus_one},
    {"abs(x - y) > 25", TD_U8, TD_U8, moved},
    {"u8(x + y)", TD_U8, TD_U8, saturated_sum},
    {"i8((x / 255 - 0.5) / (y / 4096))", TD_U8, TD_I8, quantised},
    {"min(x, y)", TD_U8, TD_U8, minimum},
    {"x <= y", TD_U8, TD_U8, less_equal},
};

/* One axis is long, and each operand has about a quarter of its axes broadcast. */
static void choose_shapes(uint64_t *random, struct td_shape shapes[3])
{
    int rank = (int)random_between(random, 1, 4);
    int long_axis =
        random_between(random, 0, 1) ? rank - 1 : (int)random_between(random, 0, rank - 1);
    for (int i = 0; i < 3; i++)
        shapes[i] = (struct td_shape){.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        int64_t size = random_between(random, 1, axis == long_axis ? 2400 / rank : 4);
        int64_t broadcast = random_between(random, 0, 3);
        for (int i = 0; i < 3; i++)
            shapes[i].size[axis] = i == broadcast && i < 2 ? 1 : size;
    }
}

static double broadcast_get(const struct tensor *tensor, const struct td_shape *shape,
                            int64_t index)
{
    const struct td_shape *own = &tensor->view.layout.shape;
    int64_t position = 0;
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        position += index % shape->size[axis] % own->size[axis] * stride;
        index /= shape->size[axis];
        stride *= own->size[axis];
    }
    return tensor_get(tensor, position);
}

static void check_once(uint64_t *random, const struct row *row, bool relu)
{
    char program[64];
    snprintf(program, sizeof program, "z = %s(%s)", relu ? "relu" : "", row->expression);
    struct td_shape shapes[3];
    choose_shapes(random, shapes);
    enum tensor_strides strides = random_between(random, 0, 2) ? STRIDES_DENSE : STRIDES_RANDOM;
    struct tensor inputs[] = {tensor_new(random, "x", row->operands, shapes[0], strides),
                              tensor_new(random, "y", row->operands, shapes[1], strides)};
    tensor_randomise(&inputs[0], random, true);
    tensor_randomise(&inputs[1], random, true);

    for (int isa = 0; kernels_available(isa); isa++) {
        struct tensor z = tensor_new(random, "z", row->result, shapes[2], strides);
        run_program(kernels_available(isa), program, inputs, 2, &z);
        for (int64_t i = 0; i < td_shape_elements(&shapes[2]); i++) {
            double x = broadcast_get(&inputs[0], &shapes[2], i);
            double y = broadcast_get(&inputs[1], &shapes[2], i);
            double expected = relu ? maximum(row->reference(x, y), 0) : row->reference(x, y);
            if (!same_number(tensor_get(&z, i), expected)) {
                cr_assert_fail("%s on %s, %s: %a and %a gave %a, not %a", program,
                               kernels_available(isa)->name, td_shape_format(&shapes[2]).text, x, y,
                               tensor_get(&z, i), expected);
            }
        }
        tensor_free(&z);
    }
    tensor_free(&inputs[0]);
    tensor_free(&inputs[1]);
}

Test(elementwise, core_kernels_plain_and_with_relu)
{
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof paddle_rows / sizeof *paddle_rows; i++) {
        for (int round = 0; round < 50; round++)
            check_once(&random, &paddle_rows[i], round % 2);
    }
}

Test(elementwise, other_operations_in_every_lane_width)
{
    uint64_t random = 2;
    for (size_t i = 0; i < sizeof other_rows / sizeof *other_rows; i++) {
        for (int round = 0; round < 12; round++)
            check_once(&random, &other_rows[i], false);
    }
}

/* Long rows of one u8 stream go through a table, which must be made anew for each channel. */
Test(elementwise, dear_programs_of_one_byte)
{
    uint64_t random = 4;
    struct td_shape shape = {2, {3, 5003}};
    struct tensor inputs[] = {
        tensor_new(&random, "x", TD_U8, shape, STRIDES_DENSE),
        tensor_new(&random, "y", TD_U8, (struct td_shape){2, {3, 1}}, STRIDES_DENSE)};
    tensor_randomise(&inputs[0], &random, false);
    tensor_randomise(&inputs[1], &random, false);
    static const char *const programs[] = {
        "z = i8((x / 255 - 0.5) / (y / 4096))",
        "z = round(clip((x / 255 - 0.5) / (y / 4096), -128, 127)) + 0"};
    for (int i = 0; kernels_available(i / 2); i++) {
        struct tensor z = tensor_new(&random, "z", i % 2 ? TD_F32 : TD_I8, shape, STRIDES_DENSE);
        run_program(kernels_available(i / 2), programs[i % 2], inputs, 2, &z);
        int wrong = 0;
        for (int64_t k = 0; k < td_shape_elements(&shape); k++)
            wrong += tensor_get(&z, k) !=
                     quantised(tensor_get(&inputs[0], k), broadcast_get(&inputs[1], &shape, k));
        cr_expect_eq(wrong, 0, "%s on %s", programs[i % 2], kernels_available(i / 2)->name);
        tensor_free(&z);
    }
    tensor_free(&inputs[0]);
    tensor_free(&inputs[1]);
}

static double cast(double x, enum td_dtype dtype)
{
    if (dtype == TD_F32)
        return (float)x;
    double rounded = isnan(x) ? 0 : nearbyint(x) + 0.0;
    return fmax(td_dtypes[dtype].lowest, fmin(rounded, td_dtypes[dtype].highest));
}

static void check_cast(uint64_t *random, enum td_dtype from, enum td_dtype through,
                       enum td_dtype to)
{
    char program[32];
    snprintf(program, sizeof program, "y = %s(%s(x))", td_dtype_name(to), td_dtype_name(through));
    struct td_shape shape = {1, {random_between(random, 500, 700)}};
    struct tensor x = tensor_new(random, "x", from, shape, STRIDES_DENSE);
    tensor_randomise(&x, random, true);
    for (int isa = 0; kernels_available(isa); isa++) {
        struct tensor y = tensor_new(random, "y", to, shape, STRIDES_DENSE);
        run_program(kernels_available(isa), program, &x, 1, &y);
        int wrong = 0;
        for (int64_t i = 0; i < shape.size[0]; i++)
            wrong += !same_number(tensor_get(&y, i), cast(cast(tensor_get(&x, i), through), to));
        cr_assert_eq(wrong, 0, "%s from %s on %s", program, td_dtype_name(from),
                     kernels_available(isa)->name);
        tensor_free(&y);
    }
    tensor_free(&x);
}

Test(elementwise, every_cast_and_pair_of_casts)
{
    uint64_t random = 3;
    for (int from = 0; from < TD_DTYPE_COUNT; from++) {
        for (int through = 0; through < TD_DTYPE_COUNT; through++) {
            for (int to = 0; to < TD_DTYPE_COUNT; to++)
                check_cast(&random, from, through, to);
        }
    }
}
