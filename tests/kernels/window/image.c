#include "tests/kernels/window/image.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *image_layout(struct image_shape shape)
{
    return shape.channels ? "hwc" : "chw";
}

static int64_t channel_count(struct image_shape shape)
{
    return shape.channels ? shape.channels : 1;
}

static int64_t element_count(struct image_shape shape)
{
    return shape.planes * shape.height * shape.width * channel_count(shape);
}

int64_t image_index(struct image_shape shape, struct image_place place)
{
    int64_t pixel = (place.plane * shape.height + place.y) * shape.width + place.x;
    return pixel * channel_count(shape) + place.channel;
}

static struct image_place place_of(struct image_shape shape, int64_t index)
{
    int64_t pixel = index / channel_count(shape);
    return (struct image_place){pixel / shape.width / shape.height,
                                pixel / shape.width % shape.height, pixel % shape.width,
                                index % channel_count(shape)};
}

struct image_shape image_random_shape(uint64_t *random)
{
    static const struct image_shape largest[] = {
        {70, 8, 8, 0},  {12, 17, 34, 0}, {2, 24, 140, 0}, {1, 6, 600, 0},
        {1, 8, 200, 3}, {2, 9, 40, 9},   {1, 7, 9, 80},
    };
    struct image_shape shape = largest[random_next(random) % (sizeof largest / sizeof *largest)];
    shape.planes = random_between(random, 1, shape.planes);
    shape.height = random_between(random, 1, shape.height);
    shape.width = random_between(random, 1, shape.width);
    if (shape.channels > 3)
        shape.channels = random_between(random, 1, shape.channels);
    return shape;
}

static struct tensor image_new(uint64_t *random, const char *name, enum td_dtype dtype,
                               struct image_shape shape)
{
    struct td_shape sizes = {shape.channels ? 4 : 3,
                             {shape.planes, shape.height, shape.width, shape.channels}};
    enum tensor_strides strides = random_between(random, 0, 2) ? STRIDES_DENSE : STRIDES_RANDOM;
    return tensor_new(random, name, dtype, sizes, strides);
}

static void run_case(const struct kernels *kernels, const struct window_case *test,
                     const char *subscript, const struct tensor *x, struct tensor *y)
{
    char program[256];
    snprintf(program, sizeof program, "y = %s%s", test->expression, subscript);
    struct tensor inputs[] = {*x, test->weights ? *test->weights : *x};
    run_program(kernels, program, inputs, test->weights ? 2 : 1, y);
}

static void check_crop(uint64_t *random, const struct kernels *kernels,
                       const struct window_case *test, const struct tensor *x,
                       const struct tensor *whole)
{
    struct image_shape shape = test->result_shape;
    int top = (int)random_between(random, 0, shape.height - 1);
    int left = (int)random_between(random, 0, shape.width - 1);
    shape.height = random_between(random, 1, shape.height - top);
    shape.width = random_between(random, 1, shape.width - left);
    char subscript[64];
    snprintf(subscript, sizeof subscript, "[:, %d:%d, %d:%d]", top, top + (int)shape.height, left,
             left + (int)shape.width);

    struct tensor crop = image_new(random, "y", test->result_dtype, shape);
    run_case(kernels, test, subscript, x, &crop);
    for (int64_t i = 0; i < element_count(shape); i++) {
        struct image_place place = place_of(shape, i);
        place.y += top;
        place.x += left;
        double expected = tensor_get(whole, image_index(test->result_shape, place));
        if (!same_number(tensor_get(&crop, i), expected)) {
            cr_assert_fail("%s: %s%s on %s: element %d differs from the whole result's",
                           kernels->name, test->expression, subscript,
                           td_shape_format(&x->view.layout.shape).text, (int)i);
        }
    }
    tensor_free(&crop);
}

struct expectation {
    double value;
    double tolerance;
};

static struct expectation *compute_reference(const struct window_case *test, const struct tensor *x)
{
    double *values = calloc((size_t)element_count(test->shape), sizeof *values);
    for (int64_t i = 0; i < element_count(test->shape); i++)
        values[i] = tensor_get(x, i);
    int64_t count = element_count(test->result_shape);
    struct expectation *expected = calloc((size_t)count, sizeof *expected);
    for (int64_t i = 0; i < count; i++) {
        expected[i].value =
            test->reference(test, values, place_of(test->result_shape, i), &expected[i].tolerance);
    }
    free(values);
    return expected;
}

void check_window_case(uint64_t *random, const struct window_case *test)
{
    struct tensor x = image_new(random, "x", test->dtype, test->shape);
    tensor_randomise(&x, random, test->special_values);
    struct expectation *expected = compute_reference(test, &x);

    const struct kernels *kernels;
    for (int set = 0; (kernels = kernels_available(set)); set++) {
        struct tensor y = image_new(random, "y", test->result_dtype, test->result_shape);
        run_case(kernels, test, "", &x, &y);
        for (int64_t i = 0; i < element_count(test->result_shape); i++) {
            double got = tensor_get(&y, i);
            if (same_number(got, expected[i].value) ||
                fabs(got - expected[i].value) < expected[i].tolerance)
                continue;
            cr_assert_fail("%s: %s on %s %s: element %d is %.9g, not %.9g", kernels->name,
                           test->expression, td_dtype_name(test->dtype),
                           td_shape_format(&x.view.layout.shape).text, (int)i, got,
                           expected[i].value);
        }
        check_crop(random, kernels, test, &x, &y);
        tensor_free(&y);
    }
    free(expected);
    tensor_free(&x);
}
