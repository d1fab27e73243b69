#include "tests/kernels/window/image.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

struct side {
    int kernel;
    int stride;
    int before;
    int after;
};

struct pool {
    struct side y;
    struct side x;
    bool ceil;
    bool averages;
    bool count_pad;
};

/* Counts by trying each window in turn, and so shares no formula with the compiler. */
static int64_t count_windows(struct side side, int64_t size, bool ceil)
{
    int64_t allowed_end = size + side.after + (ceil ? side.stride - 1 : 0);
    int64_t count = 0;
    for (int64_t start = -side.before; start < size && start + side.kernel <= allowed_end;
         start += side.stride)
        count++;
    return count;
}

static double larger(double a, double b)
{
    if (isnan(a) || isnan(b))
        return NAN;
    return a > b || (a == b && signbit(b)) ? a : b;
}

static double pool_plainly(const struct window_case *test, const double *x,
                           struct image_place place, double *tolerance)
{
    const struct pool *pool = test->context;
    int64_t top = place.y * pool->y.stride - pool->y.before;
    int64_t left = place.x * pool->x.stride - pool->x.before;
    double largest = -INFINITY;
    double sum = 0;
    double magnitude = 0;
    int count = 0;
    for (place.y = top; place.y < top + pool->y.kernel; place.y++) {
        for (place.x = left; place.x < left + pool->x.kernel; place.x++) {
            if (place.y < 0 || place.y >= test->shape.height || place.x < 0 ||
                place.x >= test->shape.width) {
                count += pool->count_pad && place.y < test->shape.height + pool->y.after &&
                         place.x < test->shape.width + pool->x.after;
                continue;
            }
            double value = x[image_index(test->shape, place)];
            largest = larger(largest, value);
            sum += value;
            magnitude += fabs(value);
            count++;
        }
    }
    *tolerance = pool->averages ? 0x1p-21 * magnitude / count + 0x1p-149 : 0;
    return pool->averages ? sum / count : largest;
}

static void check_pool(uint64_t *random, struct pool pool, enum td_dtype dtype,
                       struct image_shape shape)
{
    while (count_windows(pool.y, shape.height, pool.ceil) == 0)
        shape.height++;
    while (count_windows(pool.x, shape.width, pool.ceil) == 0)
        shape.width++;
    struct window_case test = {
        .shape = shape,
        .dtype = dtype,
        .special_values = !pool.averages && random_between(random, 0, 3) == 0,
        .result_shape = {shape.planes, count_windows(pool.y, shape.height, pool.ceil),
                         count_windows(pool.x, shape.width, pool.ceil), shape.channels},
        .result_dtype = pool.averages ? TD_F32 : dtype,
        .reference = pool_plainly,
        .context = &pool,
    };
    snprintf(test.expression, sizeof test.expression,
             "%s(x, [%d, %d], stride=[%d, %d], pad=[%d, %d, %d, %d], ceil=%s, layout=\"%s\"%s)",
             pool.averages ? "avgpool" : "maxpool", pool.y.kernel, pool.x.kernel, pool.y.stride,
             pool.x.stride, pool.y.before, pool.x.before, pool.y.after, pool.x.after,
             pool.ceil ? "True" : "False", image_layout(shape),
             pool.count_pad ? ", count_pad=True" : "");
    check_window_case(random, &test);
}

static struct side random_padding(uint64_t *random, int kernel, int stride)
{
    int most = random_between(random, 0, 3) ? kernel - 1 : 0;
    return (struct side){kernel, stride, (int)random_between(random, 0, most),
                         (int)random_between(random, 0, most)};
}

static struct side random_side(uint64_t *random, int longest_kernel, int longest_stride)
{
    int kernel = (int)random_between(random, 1, longest_kernel);
    return random_padding(random, kernel, (int)random_between(random, 1, longest_stride));
}

/* A maximum or an average, of any dtype. */
static void check_any_pool(uint64_t *random, struct side y, struct side x, struct image_shape shape)
{
    struct pool pool = {y, x, .ceil = random_between(random, 0, 1)};
    pool.averages = random_between(random, 0, 1);
    pool.count_pad = pool.averages && random_between(random, 0, 1);
    check_pool(random, pool, (enum td_dtype)random_between(random, 0, TD_DTYPE_COUNT - 1), shape);
}

Test(pool, bytes_3x3_with_any_padding)
{
    uint64_t random = 1;
    for (int i = 0; i < 400; i++) {
        int stride = 1 + i % 2;
        struct pool pool = {.ceil = random_between(&random, 0, 1)};
        pool.y = random_padding(&random, 3, stride);
        pool.x = random_padding(&random, 3, stride);
        check_pool(&random, pool, i % 4 < 2 ? TD_I8 : TD_U8, image_random_shape(&random));
    }
}

Test(pool, bytes_3x3_at_every_width)
{
    uint64_t random = 2;
    for (int width = 1; width <= 200; width++) {
        for (int stride = 1; stride <= 2; stride++) {
            struct side side = {3, stride, 1, 1};
            struct image_shape shape = {
                1 + 64 / width, random_between(&random, 1, width % 16 == 1 ? 300 : 15), width, 0};
            enum td_dtype dtype = random_between(&random, 0, 1) ? TD_I8 : TD_U8;
            check_pool(&random, (struct pool){side, side, .ceil = false}, dtype, shape);
        }
    }
}

/* Around each multiple of half a vector, where the end of a row changes its method. */
Test(pool, bytes_3x3_in_long_rows_with_any_padding)
{
    uint64_t random = 9;
    for (int i = 0; i < 240; i++) {
        int stride = 1 + i % 2;
        struct pool pool = {.ceil = random_between(&random, 0, 1)};
        pool.y = random_padding(&random, 3, stride);
        pool.x = random_padding(&random, 3, stride);
        int64_t width = 32 * random_between(&random, 2, 10) + random_between(&random, -2, 2);
        struct image_shape shape = {1 + i % 5 / 4, random_between(&random, 1, 7), width, 0};
        check_pool(&random, pool, i % 4 < 2 ? TD_I8 : TD_U8, shape);
    }
}

Test(pool, short_kernels)
{
    uint64_t random = 3;
    for (int i = 0; i < 700; i++) {
        struct side y = random_side(&random, 5, 3);
        struct side x = random_side(&random, 5, i % 2 ? 2 : 6);
        check_any_pool(&random, y, x, image_random_shape(&random));
    }
}

Test(pool, long_kernels)
{
    uint64_t random = 4;
    for (int i = 0; i < 120; i++) {
        struct side along = random_side(&random, i % 3 ? 30 : 300, i % 5 < 2 ? 2 : 40);
        struct side other = random_side(&random, i % 3 == 1 ? 20 : 2, 3);
        int64_t length = random_between(&random, 1, 2 * along.kernel);
        struct image_shape shape = {random_between(&random, 1, 5), length,
                                    random_between(&random, 1, 20), 0};
        if (i % 7 < 2)
            shape = (struct image_shape){1, length, 3, random_between(&random, 1, 20)};
        if (i % 2) {
            check_any_pool(&random, along, other, shape);
        } else {
            shape.height = shape.width;
            shape.width = length;
            check_any_pool(&random, other, along, shape);
        }
    }
}

/* Rows long enough to be padded and aligned, to be folded in pairs, and for sums to slide. */
Test(pool, long_rows)
{
    uint64_t random = 8;
    for (int i = 0; i < 60; i++) {
        struct side y = random_padding(&random, (int)random_between(&random, 3, i % 4 ? 8 : 19), 1);
        struct side x = random_side(&random, i % 4 ? 4 : 24, i % 5 ? 1 : 2);
        int64_t channels = i % 3 ? 0 : 3;
        struct image_shape shape = {1 + i % 7 / 6, random_between(&random, 5, 24),
                                    random_between(&random, 260, 400) / (channels + 1), channels};
        struct pool bytes = {y, x, .averages = true, .count_pad = i % 7 < 2};
        if (i % 8 < 3)
            check_pool(&random, bytes, i % 16 < 8 ? TD_U8 : TD_I8, shape);
        else
            check_any_pool(&random, y, x, shape);
    }
}

Test(pool, kernels_that_take_two_passes)
{
    uint64_t random = 5;
    for (int i = 0; i < 6; i++) {
        struct side y = random_padding(&random, 131, 50);
        struct side x = random_padding(&random, 150, 70);
        check_any_pool(&random, y, x, (struct image_shape){1, 200, 230, 0});
    }
}

Test(pool, the_longest_kernel)
{
    uint64_t random = 6;
    struct side longest = {16384, 9000, 5, 10000};
    struct side none = {1, 1, 0, 0};
    struct pool across = {none, longest, .averages = true};
    struct pool down = {longest, none, .averages = false};
    check_pool(&random, across, TD_F32, (struct image_shape){1, 2, 40000, 0});
    check_pool(&random, down, TD_I32, (struct image_shape){1, 40000, 2, 0});
}

Test(pool, planes_of_many_tiles)
{
    uint64_t random = 7;
    for (int stride = 1; stride <= 2; stride++) {
        struct side side = {3, stride, 1, 1};
        struct pool pool = {side, side, .ceil = true};
        check_pool(&random, pool, TD_I8, (struct image_shape){1, 501, 1030, 0});
        check_any_pool(&random, side, side, (struct image_shape){1, 150, 301, 3});
    }
}
