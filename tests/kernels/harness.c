#include "tests/kernels/harness.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PATTERN = 0xa5,
};

uint32_t random_next(uint64_t *random)
{
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*random >> 32);
}

int64_t random_between(uint64_t *random, int64_t low, int64_t high)
{
    return low + (int64_t)(((uint64_t)random_next(random) * (uint64_t)(high - low + 1)) >> 32);
}

static void scramble_strides(uint64_t *random, struct td_layout *layout)
{
    int order[TD_MAX_RANK] = {0, 1, 2, 3, 4, 5};
    int rank = layout->shape.rank;
    if (rank > 1 && random_between(random, 0, 1)) {
        int a = (int)random_between(random, 0, rank - 1);
        int b = (int)random_between(random, 0, rank - 1);
        order[a] = b;
        order[b] = a;
    }
    int64_t stride = random_between(random, 0, 2) ? 1 : random_between(random, 2, 5);
    for (int i = TD_MAX_RANK - 1; i >= 0; i--) {
        if (i >= rank)
            continue;
        layout->stride[order[i]] = random_between(random, 0, 4) ? stride : -stride;
        stride *= layout->shape.size[order[i]];
        stride += random_between(random, 0, 2) ? 0 : random_between(random, 1, 7);
    }
}

struct tensor tensor_new(uint64_t *random, const char *name, enum td_dtype dtype,
                         struct td_shape shape, enum tensor_strides strides)
{
    struct tensor tensor = {.name = name, .view.layout = td_layout_dense(dtype, &shape)};
    if (strides == STRIDES_RANDOM)
        scramble_strides(random, &tensor.view.layout);

    struct td_span span;
    cr_assert(td_layout_span(&tensor.view.layout, &span));
    size_t page = (size_t)getpagesize();
    size_t usable = ((size_t)(span.end - span.first) + page - 1) / page * page;
    tensor.mapping_bytes = usable + 2 * page;
    tensor.mapping =
        mmap(NULL, tensor.mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(tensor.mapping != MAP_FAILED);
    char *start = tensor.mapping + page;
    cr_assert(usable == 0 || mprotect(start, usable, PROT_READ | PROT_WRITE) == 0);
    memset(start, PATTERN, usable);
    tensor.view.data =
        random_between(random, 0, 1) ? start - span.first : start + usable - span.end;
    return tensor;
}

void tensor_free(struct tensor *tensor)
{
    munmap(tensor->mapping, tensor->mapping_bytes);
}

static char *element_at(const struct tensor *tensor, int64_t index)
{
    return view_locate(&tensor->view, tensor->view.layout.shape.rank, index);
}

double tensor_get(const struct tensor *tensor, int64_t index)
{
    return td_dtype_load(tensor->view.layout.dtype, element_at(tensor, index));
}

void tensor_set(struct tensor *tensor, int64_t index, double number)
{
    td_dtype_store(tensor->view.layout.dtype, element_at(tensor, index), number);
}

void tensor_randomise(struct tensor *tensor, uint64_t *random, bool special)
{
    static const double specials[] = {
        0.0,   -0.0,   1,        -1,        0.5,     -0.5,         1.5,     2.5,
        255.5, -128.5, 65535.5,  0x1p31,    -0x1p31, 0x1p23,       1e-40,   -1e-40,
        3e38,  -3e38,  INFINITY, -INFINITY, NAN,     -(double)NAN, FLT_MIN, 65536,
    };
    const struct td_layout *layout = &tensor->view.layout;
    const struct td_dtype_info *range = &td_dtypes[layout->dtype];
    int64_t elements = td_shape_elements(&layout->shape);
    for (int64_t i = 0; i < elements; i++) {
        double number;
        if (special && random_between(random, 0, 3) == 0)
            number = specials[random_next(random) % (sizeof specials / sizeof *specials)];
        else if (layout->dtype == TD_F32)
            number = (int32_t)random_next(random) * 0x1p-23;
        else
            number =
                (double)random_between(random, (int64_t)range->lowest, (int64_t)range->highest);
        tensor_set(tensor, i, number);
    }
}

bool same_number(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static struct argument as_argument(const struct tensor *tensor)
{
    return (struct argument){
        .name = td_text_of(tensor->name),
        .kind = ARGUMENT_SHARED,
        .layout = tensor->view.layout,
        .data = tensor->view.data,
        .memory.inode = (uintptr_t)tensor->mapping,
        .offset = tensor->view.data - tensor->mapping,
    };
}

static void check_gaps(const struct tensor *tensor, const char *program)
{
    size_t page = (size_t)getpagesize();
    size_t usable = tensor->mapping_bytes - 2 * page;
    const char *start = tensor->mapping + page;
    char *rest = malloc(usable + 1);
    memcpy(rest, start, usable);
    const struct td_layout *layout = &tensor->view.layout;
    int64_t elements = td_shape_elements(&layout->shape);
    for (int64_t i = 0; i < elements; i++)
        memset(rest + (element_at(tensor, i) - start), PATTERN,
               (size_t)td_dtype_size(layout->dtype));
    rest[usable] = (char)PATTERN;
    bool untouched = memcmp(rest, rest + 1, usable) == 0;
    free(rest);
    cr_assert(untouched, "%s wrote outside its output's elements", program);
}

static void *rubbish(size_t bytes)
{
    size_t rounded = (bytes / ENGINE_ALIGNMENT + 1) * ENGINE_ALIGNMENT;
    return memset(aligned_alloc(ENGINE_ALIGNMENT, rounded), 0x7f, rounded);
}

void run_program(const struct kernels *kernels, const char *program, const struct tensor *inputs,
                 int input_count, struct tensor *output)
{
    struct argument arguments[TD_MAX_INPUTS + 1];
    for (int i = 0; i < input_count; i++)
        arguments[i] = as_argument(&inputs[i]);
    arguments[input_count] = as_argument(output);
    struct request request = {
        .program = td_text_of(program),
        .inputs = arguments,
        .input_count = input_count,
        .outputs = &arguments[input_count],
        .output_count = 1,
    };

    struct td_error error;
    struct engine *engine = engine_new(kernels->name, &error);
    cr_assert(engine, "%s", error.message);
    struct task *task = task_new(engine, &request, &error);
    cr_assert(task, "%s: %s", program, error.message);

    static void *workspace;
    if (!workspace)
        workspace = rubbish(ENGINE_WORKSPACE_BYTES);
    void *scratch = rubbish((size_t)task_scratch_bytes(task));
    task_bind(task, scratch);
    for (int pass = 0; pass < task_pass_count(task); pass++) {
        for (uint32_t tile = task_tile_count(task, pass); tile > 0; tile--)
            task_run_tile(task, pass, tile - 1, workspace);
    }
    free(scratch);
    task_free(task);
    engine_free(engine);
    check_gaps(output, program);
}
