/* The overlap check is exact: compare it with marking every byte. */
#include "daemon/exec/overlap.h"

#include "tests/compiler/support.h"
#include "tests/kernels/harness.h"

#include <criterion/criterion.h>

enum {
    MEMORY_BYTES = 4096,
};

static char memory[MEMORY_BYTES];

static struct argument random_tensor(uint64_t *random)
{
    struct argument tensor = {.kind = ARGUMENT_SHARED, .name = td_text_of("t")};
    struct td_layout *layout = &tensor.layout;
    layout->dtype = (enum td_dtype)random_between(random, 0, TD_DTYPE_COUNT - 1);
    layout->shape.rank = (int)random_between(random, 0, 3);
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        layout->shape.size[axis] = random_between(random, 1, 5);
        layout->stride[axis] = random_between(random, -20, 20);
    }
    tensor.offset = MEMORY_BYTES / 2 + random_between(random, -8, 8) * td_dtype_size(layout->dtype);
    tensor.data = memory + tensor.offset;
    return tensor;
}

/* Returns whether a byte was marked already. */
static bool mark(const struct argument *tensor, char mark_value)
{
    struct view view = {tensor->data, tensor->layout};
    bool met = false;
    for (int64_t i = 0; i < td_shape_elements(&view.layout.shape); i++) {
        char *element = view_locate(&view, view.layout.shape.rank, i);
        for (int byte = 0; byte < td_dtype_size(view.layout.dtype); byte++) {
            met |= element[byte];
            element[byte] = (char)(element[byte] | mark_value);
        }
    }
    return met;
}

Test(overlap, agrees_with_marking_every_byte)
{
    uint64_t random = 1;
    int refused = 0;
    int shared = 0;
    const int rounds = 20000;
    for (int round = 0; round < rounds; round++) {
        struct argument outputs[] = {random_tensor(&random), random_tensor(&random)};
        struct argument input = random_tensor(&random);
        struct request request = {
            .inputs = &input, .input_count = 1, .outputs = outputs, .output_count = 2};
        struct aliasing aliasing;
        struct td_error error;
        bool accepted = overlap_check(&request, &aliasing, &error);

        memset(memory, 0, sizeof memory);
        bool collides = mark(&outputs[0], 1);
        bool input_meets_first = mark(&input, 0);
        collides |= mark(&outputs[1], 1);
        if (accepted == collides || (accepted && aliasing.shares[0] != input_meets_first))
            cr_assert_fail("round %d", round);
        refused += !accepted;
        shared += accepted && input_meets_first;
    }
    cr_expect(refused > rounds / 10 && shared > rounds / 20 && refused + shared < rounds * 9 / 10);
}

Test(overlap, accepts_neighbours_within_a_large_image)
{
    struct argument outputs[] = {tensor_argument("left", TD_F32, "[2160, 3840, 3]"),
                                 tensor_argument("right", TD_F32, "[2160, 3840, 3]")};
    struct request request = {.outputs = outputs, .output_count = 2};
    struct aliasing aliasing;
    struct td_error error;
    for (int i = 0; i < 2; i++) {
        outputs[i].data = memory;
        outputs[i].layout.shape.size[1] = 1920;
    }
    outputs[1].offset = 1920 * 3 * 4;
    cr_expect(overlap_check(&request, &aliasing, &error));
    outputs[1].offset -= 4;
    cr_expect_not(overlap_check(&request, &aliasing, &error));
    cr_expect_str_eq(error.message, "output 'right' shares bytes with output 'left'");

    outputs[0].layout.shape.size[2] = 1;
    outputs[1].layout.shape.size[2] = 2;
    outputs[1].offset = 4;
    cr_expect(overlap_check(&request, &aliasing, &error));
}
