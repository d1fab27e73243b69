#include "client/tensorctl/reference.h"

#include <math.h>

/* Odd sizes, so that every kernel meets a vector's tail. */
enum {
    CHANNELS = 16,
    HEIGHT = 113,
    WIDTH = 127,
    PLANE = HEIGHT * WIDTH,
    FRAME_HEIGHT = 240,
    FRAME_WIDTH = 322,
};

const struct array *sample_named(const struct samples *samples, char letter)
{
    return &samples->by_letter[letter - 'a'];
}

static void *add_sample(struct samples *samples, tensord *td, char letter, enum td_dtype dtype,
                        struct td_shape shape)
{
    struct array *array = &samples->by_letter[letter - 'a'];
    *array = array_new(td, dtype, &shape, "the self-test");
    array_randomise(array, (uint64_t)letter * 0x9e3779b97f4a7c15U);
    return array->data;
}

void samples_init(struct samples *samples, tensord *td)
{
    const struct td_shape shape = {3, {CHANNELS, HEIGHT, WIDTH}};
    float *x = add_sample(samples, td, 'x', TD_F32, shape);
    float *y = add_sample(samples, td, 'y', TD_F32, shape);
    add_sample(samples, td, 'p', TD_F32, shape);
    add_sample(samples, td, 'i', TD_I32, shape);
    add_sample(samples, td, 'j', TD_I32, shape);
    add_sample(samples, td, 'q', TD_I8, shape);
    add_sample(samples, td, 'u', TD_U8, shape);
    add_sample(samples, td, 'c', TD_F32, (struct td_shape){3, {CHANNELS, 1, 1}});
    add_sample(samples, td, 'n', TD_U8, (struct td_shape){2, {FRAME_HEIGHT * 3 / 2, FRAME_WIDTH}});

    for (int i = 0; i < CHANNELS * PLANE; i++) {
        x[i] = 16 * x[i] - 8;
        y[i] = 16 * y[i] - 8;
    }
    /* Every pair of these, at the start and at the end. None leads to a subnormal result. */
    const float special[] = {0.0f, -0.0f, 1, -1, 0.5f, 1.5f, 2.5f, 3e18f, INFINITY, -INFINITY, NAN};
    const int count = sizeof special / sizeof *special;
    for (int i = 0; i < count * count; i++) {
        x[i] = x[CHANNELS * PLANE - 1 - i] = special[i / count];
        y[i] = y[CHANNELS * PLANE - 1 - i] = special[i % count];
    }
}

static double maximum(double a, double b)
{
    if (isnan(a) || isnan(b))
        return NAN;
    return a > b || (a == b && signbit(b)) ? a : b;
}

/* A double has enough digits that rounding it to f32 gives what f32 arithmetic does. */
#define ELEMENTWISE(name, expression)      \
    static double name(double a, double b) \
    {                                      \
        (void)b;                           \
        return expression;                 \
    }

ELEMENTWISE(add, a + b)
ELEMENTWISE(subtract, a - b)
ELEMENTWISE(multiply, (a * b))
ELEMENTWISE(divide, a / b)
ELEMENTWISE(add_relu, maximum(a + b, 0))
ELEMENTWISE(prelu, a < 0 ? a * b : a)
ELEMENTWISE(choose, a < b ? a : -b)
ELEMENTWISE(wrapping_product, (int32_t)((uint32_t)(int32_t)a *(uint32_t)(int32_t)b))
ELEMENTWISE(normalise, (float)((float)(a / 255) - 0.485f) / (double)0.229f)
ELEMENTWISE(quantise, isnan(a) ? 0 : fmin(fmax(nearbyint(a * 32), -128), 127))
ELEMENTWISE(square_root, sqrt(a))
ELEMENTWISE(gamma_curve, pow(a, (double)2.2f))
ELEMENTWISE(exponential, exp(a))
ELEMENTWISE(logarithm, log(a))
ELEMENTWISE(hyperbolic_tangent, tanh(a))
ELEMENTWISE(sigmoid, 1 / (1 + exp(-a)))

static double element(const struct samples *samples, char letter, int64_t index)
{
    return array_element(sample_named(samples, letter), index);
}

static double channel_bias(const struct samples *samples, int64_t index)
{
    return add_relu(element(samples, 'x', index), element(samples, 'c', index / PLANE));
}

static double pooled(const struct samples *samples, int64_t index, int64_t stride)
{
    int64_t width = (WIDTH + stride - 1) / stride;
    int64_t height = (HEIGHT + stride - 1) / stride;
    int64_t plane = index / (width * height) * PLANE;
    double largest = -INFINITY;
    for (int tap = 0; tap < 9; tap++) {
        int64_t row = index / width % height * stride + tap / 3 - 1;
        int64_t column = index % width * stride + tap % 3 - 1;
        if (row >= 0 && row < HEIGHT && column >= 0 && column < WIDTH)
            largest = fmax(largest, element(samples, 'q', plane + row * WIDTH + column));
    }
    return largest;
}

static double pooled_by_1(const struct samples *samples, int64_t index)
{
    return pooled(samples, index, 1);
}

static double pooled_by_2(const struct samples *samples, int64_t index)
{
    return pooled(samples, index, 2);
}

static int64_t reflect(int64_t index, int64_t size)
{
    if (index < 0)
        return -index;
    return index < size ? index : 2 * size - 2 - index;
}

static double filtered(const struct samples *samples, int64_t index)
{
    double sum = 0;
    for (int tap = 0; tap < 9; tap++) {
        int64_t row = reflect(index / WIDTH % HEIGHT + tap / 3 - 1, HEIGHT);
        int64_t column = reflect(index % WIDTH + tap % 3 - 1, WIDTH);
        sum += (tap + 1) * element(samples, 'u', index / PLANE * PLANE + row * WIDTH + column);
    }
    return sum;
}

static double halved(const struct samples *samples, int64_t index)
{
    int64_t corner = index / (FRAME_WIDTH / 2) * 2 * FRAME_WIDTH + index % (FRAME_WIDTH / 2) * 2;
    double sum = 0;
    for (int tap = 0; tap < 4; tap++)
        sum += element(samples, 'n', corner + tap / 2 * FRAME_WIDTH + tap % 2);
    return sum / 4;
}

/* BT.601, limited range. */
static double converted(const struct samples *samples, int64_t index)
{
    static const double weights[3][2] = {{0, 1.596027}, {-0.391762, -0.812968}, {2.017232, 0}};
    int64_t pixel = index / 3;
    int64_t chroma =
        (FRAME_HEIGHT + pixel / FRAME_WIDTH / 2) * FRAME_WIDTH + pixel % FRAME_WIDTH / 2 * 2;
    double level = fmax(element(samples, 'n', pixel) - 16, 0) * 255 / 219 +
                   weights[index % 3][0] * (element(samples, 'n', chroma) - 128) +
                   weights[index % 3][1] * (element(samples, 'n', chroma + 1) - 128);
    return fmin(fmax(nearbyint(level), 0), 255);
}

static double transposed(const struct samples *samples, int64_t index)
{
    return element(samples, 'u', index % CHANNELS * PLANE + index / CHANNELS);
}

static double row_sum(const struct samples *samples, int64_t index)
{
    double sum = 0;
    for (int column = 0; column < WIDTH; column++)
        sum += element(samples, 'p', index * WIDTH + column);
    return sum;
}

static double best_channel(const struct samples *samples, int64_t index)
{
    int64_t best = 0;
    for (int64_t channel = 1; channel < CHANNELS; channel++) {
        if (element(samples, 'q', channel * PLANE + index) >
            element(samples, 'q', best * PLANE + index))
            best = channel;
    }
    return (double)best;
}

const struct test_case test_cases[] = {
    {"x + y", "xy", add, NULL, 0},
    {"x - y", "xy", subtract, NULL, 0},
    {"x * y", "xy", multiply, NULL, 0},
    {"x / y", "xy", divide, NULL, 0},
    {"max(x, y)", "xy", maximum, NULL, 0},
    {"relu(x + y)", "xy", add_relu, NULL, 0},
    {"relu(x + c)", "xc", NULL, channel_bias, 0},
    {"prelu(x, y)", "xy", prelu, NULL, 0},
    {"where(x < y, x, -y)", "xy", choose, NULL, 0},
    {"i * j", "ij", wrapping_product, NULL, 0},
    {"(u / 255 - 0.485) / 0.229", "u", normalise, NULL, 0},
    {"i8(x * 32)", "x", quantise, NULL, 0},
    {"sqrt(x)", "x", square_root, NULL, 0},
    {"pow(p, 2.2)", "p", gamma_curve, NULL, 2},
    {"pow(x, y)", "xy", pow, NULL, 2},
    {"exp(x)", "x", exponential, NULL, 2},
    {"log(x)", "x", logarithm, NULL, 2},
    {"tanh(x)", "x", hyperbolic_tangent, NULL, 3},
    {"sigmoid(x)", "x", sigmoid, NULL, 3},
    {"maxpool(q, 3, pad=1)", "q", NULL, pooled_by_1, 0},
    {"maxpool(q, 3, stride=2, pad=1)", "q", NULL, pooled_by_2, 0},
    {"filter2d(u, [[1,2,3],[4,5,6],[7,8,9]], 'chw')", "u", NULL, filtered, 0},
    {"resize(n, [180, 161], 'area')", "n", NULL, halved, 1},
    {"yuv_to_rgb(n, 'nv12')", "n", NULL, converted, 1},
    {"transpose(u, [1, 2, 0])", "u", NULL, transposed, 0},
    {"sum(p, axis=2)", "p", NULL, row_sum, 8},
    {"argmax(q, axis=0)", "q", NULL, best_channel, 0},
};

const size_t test_case_count = sizeof test_cases / sizeof *test_cases;
