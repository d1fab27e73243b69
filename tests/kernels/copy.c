/* Changes of layout: every way that a copy can go, against element-by-element indexing. */
#include "tests/kernels/harness.h"

#include <criterion/criterion.h>

static const enum td_dtype one_of_each_size[] = {TD_U8, TD_I16, TD_F32};

/* The index in x of element `index` of the result. */
typedef int64_t source_of(const struct td_shape *x, int64_t index);

static void check(uint64_t *random, const char *program, struct td_shape shape,
                  struct td_shape result, enum tensor_strides strides, source_of *source)
{
    for (int size = 0; size < 3; size++) {
        struct tensor x = tensor_new(random, "x", one_of_each_size[size], shape, strides);
        tensor_randomise(&x, random, false);
        for (int isa = 0; kernels_available(isa); isa++) {
            struct tensor y = tensor_new(random, "y", one_of_each_size[size], result, strides);
            run_program(kernels_available(isa), program, &x, 1, &y);
            int64_t wrong = 0;
            for (int64_t i = 0; i < td_shape_elements(&result); i++)
                wrong += tensor_get(&y, i) != tensor_get(&x, source(&shape, i));
            cr_assert_eq(wrong, 0, "%s on %s, %s %s", program, kernels_available(isa)->name,
                         td_dtype_name(one_of_each_size[size]), td_shape_format(&shape).text);
            tensor_free(&y);
        }
        tensor_free(&x);
    }
}

static int64_t same_index(const struct td_shape *x, int64_t index)
{
    (void)x;
    return index;
}

static int64_t transposed(const struct td_shape *x, int64_t index)
{
    return index % x->size[0] * x->size[1] + index / x->size[0];
}

static int64_t mirrored(const struct td_shape *x, int64_t index)
{
    return index - index % x->size[1] + x->size[1] - 1 - index % x->size[1];
}

static int64_t upside_down(const struct td_shape *x, int64_t index)
{
    return (x->size[0] - 1 - index / x->size[1]) * x->size[1] + index % x->size[1];
}

static int64_t without_last_column_mirrored(const struct td_shape *x, int64_t index)
{
    int64_t columns = x->size[1] - 1;
    return index / columns * x->size[1] + columns - 1 - index % columns;
}

static int64_t last_of_row(const struct td_shape *x, int64_t index)
{
    return (index + 1) * x->size[1] - 1;
}

static struct td_shape matrix(int64_t rows, int64_t columns)
{
    return (struct td_shape){2, {rows, columns}};
}

Test(copy, between_random_strides)
{
    uint64_t random = 1;
    for (int round = 0; round < 150; round++) {
        struct td_shape shape = {.rank = (int)random_between(&random, 0, 4)};
        for (int axis = 0; axis < shape.rank; axis++)
            shape.size[axis] = random_between(&random, 1, axis == round % 4 ? 150 : 5);
        check(&random, "y = x", shape, shape, STRIDES_RANDOM, same_index);
    }
}

Test(copy, pixels_and_transposes)
{
    static const int64_t narrow[] = {2, 3, 4, 5, 16, 17, 70};
    static const int64_t wide[] = {3, 15, 16, 33, 64, 65, 200};
    uint64_t random = 2;
    for (size_t i = 0; i < sizeof narrow / sizeof *narrow; i++) {
        for (size_t k = 0; k < sizeof wide / sizeof *wide; k++) {
            struct td_shape tall = matrix(wide[k], narrow[i]);
            struct td_shape flat = matrix(narrow[i], wide[k]);
            check(&random, "y = transpose(x)", tall, flat, STRIDES_DENSE, transposed);
            check(&random, "y = transpose(x)", flat, tall, STRIDES_DENSE, transposed);
            check(&random, "y = x[:, ::-1]", tall, tall, STRIDES_DENSE, mirrored);
            check(&random, "y = x[::-1]", tall, tall, STRIDES_DENSE, upside_down);
            check(&random, "y = x[:, -2::-1]", tall, matrix(wide[k], narrow[i] - 1), STRIDES_DENSE,
                  without_last_column_mirrored);
            check(&random, "y = x[:, -1]", tall, (struct td_shape){1, {wide[k]}}, STRIDES_DENSE,
                  last_of_row);
        }
    }
}

Test(copy, reshape_of_any_strides_over_many_tiles)
{
    uint64_t random = 3;
    for (int round = 0; round < 3; round++) {
        check(&random, "y = reshape(x, [-1, 385])", (struct td_shape){3, {77, 45, 61}},
              matrix(9 * 61, 385), STRIDES_RANDOM, same_index);
    }
}
