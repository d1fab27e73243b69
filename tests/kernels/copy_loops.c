/* The copy kernel by itself, on the strides that choose each of its loops, between guard pages. */
#include "kernels/cache_line.h"
#include "tests/kernels/harness.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    ROUNDS = 4000,
    MOST_ELEMENTS = 6000,
};

static const enum td_dtype one_of_each_size[] = {TD_U8, TD_I16, TD_F32};

static int64_t random_count(uint64_t *random)
{
    static const int64_t ranges[][2] = {{2, 4}, {2, 4}, {4, 20}, {15, 70}, {60, 140}, {250, 1400}};
    const int64_t *range = ranges[random_next(random) % (sizeof ranges / sizeof *ranges)];
    return random_between(random, range[0], range[1]);
}

static struct td_shape random_shape(uint64_t *random)
{
    for (;;) {
        struct td_shape shape = {.rank = (int)random_between(random, 1, 4)};
        for (int axis = 0; axis < shape.rank; axis++)
            shape.size[axis] = random_count(random);
        if (td_shape_elements(&shape) <= MOST_ELEMENTS)
            return shape;
    }
}

/* Packed, but for each departure that a chance of one in `odds` brings. */
static void vary_strides(uint64_t *random, struct td_layout *layout, int odds, bool may_repeat)
{
    static const int64_t steps[] = {0, -1, -1, -1, 2, 3, 4, 5, -2};
    const int64_t last_step = sizeof steps / sizeof *steps - 1;
    int order[TD_MAX_RANK] = {0, 1, 2, 3, 4, 5};
    int last = layout->shape.rank - 1;
    if (last > 0 && random_between(random, 1, odds) <= 2) {
        int axis = (int)random_between(random, 1, last);
        order[axis] = (int)random_between(random, 0, axis - 1);
        order[order[axis]] = axis;
    }
    int64_t stride = 1;
    for (int i = last; i >= 0; i--) {
        bool is_stepped = random_between(random, 1, odds) == 1;
        int64_t step = is_stepped ? steps[random_between(random, !may_repeat, last_step)] : 1;
        layout->stride[order[i]] = stride * step;
        if (step != 0)
            stride *= llabs(step) * layout->shape.size[order[i]];
        if (random_between(random, 1, odds) == 1)
            stride += random_between(random, 0, 1) ? 1 : random_between(random, 2, 9);
    }
}

/* Random bytes that just cover a layout. Sets the view's data. */
static struct tensor back_with_bytes(uint64_t *random, struct view *view)
{
    struct td_span span;
    cr_assert(td_layout_span(&view->layout, &span));
    struct tensor bytes = tensor_new(random, "bytes", TD_U8,
                                     (struct td_shape){1, {span.end - span.first}}, STRIDES_DENSE);
    uint32_t noise = random_next(random);
    for (int64_t i = 0; i < span.end - span.first; i++) {
        noise = noise * 1664525 + 1013904223;
        bytes.view.data[i] = (char)(noise >> 24);
    }
    view->data = bytes.view.data - span.first;
    return bytes;
}

static void check(uint64_t *random, struct view to, struct view from, int round)
{
    struct tensor source = back_with_bytes(random, &from);
    struct tensor destination = back_with_bytes(random, &to);
    char *written = destination.view.data;
    size_t bytes = (size_t)destination.view.layout.shape.size[0];
    char *before = malloc(2 * bytes);
    cr_assert(before);
    char *expected = before + bytes;

    memcpy(before, written, bytes);
    const struct td_shape *shape = &to.layout.shape;
    for (int64_t i = td_shape_elements(shape) - 1; i >= 0; i--) {
        memcpy(view_locate(&to, shape->rank, i), view_locate(&from, shape->rank, i),
               (size_t)td_dtype_size(to.layout.dtype));
    }
    memcpy(expected, written, bytes);

    /* Sometimes too little, and sometimes just enough, to make the result there first. */
    size_t spare_bytes =
        (bytes * (size_t)random_between(random, 3, 7) / 4 / CACHE_LINE + 1) * CACHE_LINE;
    struct tensor spare = tensor_new(random, "spare", TD_U8,
                                     (struct td_shape){1, {(int64_t)spare_bytes}}, STRIDES_DENSE);
    for (int way = 0; kernels_available(way / 2); way++) {
        const struct kernels *kernels = kernels_available(way / 2);
        memcpy(written, before, bytes);
        if (way % 2)
            kernels->stream(&to, &from, (struct spare_memory){spare.view.data, spare_bytes});
        else
            kernels->copy(&to, &from);
        if (memcmp(written, expected, bytes) != 0) {
            cr_assert_fail("round %d on %s%s: %s %s", round, kernels->name,
                           way % 2 ? ", streaming" : "", td_dtype_name(to.layout.dtype),
                           td_shape_format(shape).text);
        }
    }
    free(before);
    tensor_free(&spare);
    tensor_free(&source);
    tensor_free(&destination);
}

Test(copy, nearly_packed_strides)
{
    uint64_t random = 4;
    for (int round = 0; round < ROUNDS; round++) {
        struct td_shape shape = random_shape(&random);
        struct view to = {.layout = td_layout_dense(one_of_each_size[round % 3], &shape)};
        struct view from = to;
        vary_strides(&random, &to.layout, 16, false);
        vary_strides(&random, &from.layout, 4, true);
        check(&random, to, from, round);
    }
}

/* Rotations, which random strides seldom make. */
Test(copy, transposed_pixels)
{
    uint64_t random = 5;
    for (int round = 0; round < 300; round++) {
        int64_t height = random_between(&random, 1, round % 2 ? 12 : 100);
        int64_t width = random_between(&random, 1, round % 2 ? 100 : 12);
        int64_t bytes = round % 3 ? 3 : random_between(&random, 2, 66);
        struct td_shape shape = {3, {height, width, bytes}};
        struct view to = {.layout = td_layout_dense(TD_U8, &shape)};
        struct view from = to;
        from.layout.stride[0] = random_between(&random, 0, 1) ? bytes : -bytes;
        from.layout.stride[1] = (random_between(&random, 0, 1) ? height : -height) * bytes;
        check(&random, to, from, round);
    }
}

Test(copy, transposes_of_rows_whose_pitch_is_a_power_of_two)
{
    uint64_t random = 6;
    for (int round = 0; round < 60; round++) {
        struct td_shape shape = {
            2, {random_between(&random, 4, 200), random_between(&random, 4, 150)}};
        struct view to = {.layout = td_layout_dense(one_of_each_size[round % 3], &shape)};
        struct view from = to;
        from.layout.stride[0] = 1;
        from.layout.stride[1] = round % 2 ? 1024 : -1024;
        check(&random, to, from, round);
    }
}
