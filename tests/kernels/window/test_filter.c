#include "tests/kernels/window/image.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

static int64_t mirror(int64_t index, int64_t size)
{
    while (size > 1 && (index < 0 || index >= size))
        index = index < 0 ? -index : 2 * (size - 1) - index;
    return size > 1 ? index : 0;
}

static double filter_plainly(const struct window_case *test, const double *x,
                             struct image_place place, double *tolerance)
{
    const double *weights = test->context;
    int64_t height = test->weights->view.layout.shape.size[0];
    int64_t width = test->weights->view.layout.shape.size[1];
    double sum = 0;
    double magnitude = 0;
    for (int64_t i = 0; i < height * width; i++) {
        struct image_place tap = place;
        tap.y = mirror(place.y + i / width - height / 2, test->shape.height);
        tap.x = mirror(place.x + i % width - width / 2, test->shape.width);
        double product = weights[i] * x[image_index(test->shape, tap)];
        sum += product;
        magnitude += fabs(product);
    }
    *tolerance = 0x1p-24 * (double)(height * width + 2) * magnitude + 0x1p-149;
    return sum;
}

static void check_filter(uint64_t *random, const double *values, int height, int width,
                         enum td_dtype dtype, struct image_shape shape)
{
    struct tensor weights =
        tensor_new(random, "w", TD_F32, (struct td_shape){2, {height, width}}, STRIDES_RANDOM);
    for (int i = 0; i < height * width; i++)
        tensor_set(&weights, i, values[i]);
    struct window_case test = {
        .shape = shape,
        .dtype = dtype,
        .weights = &weights,
        .result_shape = shape,
        .result_dtype = TD_F32,
        .reference = filter_plainly,
        .context = values,
    };
    snprintf(test.expression, sizeof test.expression, "filter2d(x, w, layout=\"%s\")",
             image_layout(shape));
    check_window_case(random, &test);
    tensor_free(&weights);
}

static void check_random_filter(uint64_t *random, int height, int width, struct image_shape shape)
{
    double weights[9 * 9];
    for (int i = 0; i < height * width; i++)
        weights[i] = (double)random_between(random, -100000, 100000) * 0x1p-16;
    enum td_dtype dtype = (enum td_dtype)random_between(random, 0, TD_DTYPE_COUNT - 1);
    check_filter(random, weights, height, width, dtype, shape);
}

Test(filter, any_weights)
{
    uint64_t random = 1;
    for (int i = 0; i < 200; i++) {
        int height = i % 2 ? 3 : 1 + 2 * (int)random_between(&random, 0, 4);
        int width = i % 2 ? 3 : 1 + 2 * (int)random_between(&random, 0, 4);
        check_random_filter(&random, height, width, image_random_shape(&random));
    }
}

Test(filter, whole_weights_on_bytes)
{
    const double ninth = 1.0f / 9;
    const double kernels[][9] = {
        {ninth, ninth, ninth, ninth, ninth, ninth, ninth, ninth, ninth},
        {0.0625, 0.125, 0.0625, 0.125, 0.25, 0.125, 0.0625, 0.125, 0.0625},
        {1, 2, 1, 2, 4, 2, 1, 2, 1},
        {3, 6, 3, 6, 12, 6, 3, 6, 3},
        {-1, 0, 1, -2, 0, 2, -1, 0, 1},
        {-1, -2, -1, 0, 0, 0, 1, 2, 1},
        {1, -2, 3, -4, 5, -6, 7, -8, 9},
        {0},
        /* The most that 16-bit sums hold, and just too much. */
        {0, 0, 0, 0, -127, -1, 0, 0, 0},
        {1, 0, 0, 0, 128, 0, 0, 0, 0},
        {1, 60, 0, 0, 60, 60, 0, 0, 0},
    };
    uint64_t random = 2;
    for (size_t i = 0; i < 120; i++) {
        const double *weights = kernels[i % (sizeof kernels / sizeof *kernels)];
        check_filter(&random, weights, 3, 3, TD_U8, image_random_shape(&random));
    }
}

/* Away from the border, these are read in place. */
Test(filter, large_planes_of_floats)
{
    const double weights[] = {3, -1, 4, 1, -5, 9, 2, 6, -5, 3, 5, -8, 9, 7, 9};
    const int sizes[][2] = {{3, 3}, {1, 9}, {5, 1}, {5, 3}};
    uint64_t random = 4;
    for (int i = 0; i < 8; i++) {
        struct image_shape shape = {1, 90 + i, random_between(&random, 100, 140), i / 4 * 2};
        check_filter(&random, weights, sizes[i % 4][0], sizes[i % 4][1], TD_F32, shape);
    }
}

Test(filter, planes_of_many_tiles)
{
    uint64_t random = 3;
    check_random_filter(&random, 3, 3, (struct image_shape){1, 150, 801, 0});
    check_random_filter(&random, 5, 7, (struct image_shape){1, 70, 259, 3});
}
