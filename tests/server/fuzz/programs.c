/*
 * Compiles the input as a program and runs it. The first bytes choose the tensors' sizes, the
 * value of a bare input, and the instruction set.
 *
 * Each tensor has an allocation of exactly its size, for AddressSanitizer to guard. The program
 * runs twice, in opposite orders of tiles and over different rubbish: if the results differ, they
 * depend on scheduling, or show what an earlier client left in memory.
 */
#include "daemon/exec/engine.h"
#include "tests/server/fuzz/target.h"

enum {
    SETTING_BYTES = 4,
    INPUT_COUNT = 10,
    MOST_SCRATCH_BYTES = 1 << 20,
    MOST_TILES = 64,
    /* Filling all of the workspace would take longer than most programs do. */
    SOILED_WORKSPACE_BYTES = 64 * 1024,
};

static struct argument new_tensor(const char *name, enum td_dtype dtype, struct td_shape shape)
{
    struct argument tensor = {td_text_of(name), ARGUMENT_INLINE, td_layout_dense(dtype, &shape),
                              .data = NULL};
    size_t count = (size_t)td_shape_elements(&shape);
    size_t size = (size_t)td_dtype_size(dtype);
    char *data = malloc(count ? count * size : 1);
    require(data != NULL, "there is memory");
    for (size_t index = 0; index < count; index++)
        td_dtype_store(dtype, data + index * size, (double)(index * 37 % 301) * 0.75 - 50);
    tensor.data = data;
    return tensor;
}

static struct argument new_bare(const char *name, struct td_shape shape, double first)
{
    size_t count = (size_t)td_shape_elements(&shape);
    double *numbers = malloc(count * sizeof *numbers);
    require(numbers != NULL, "there is memory");
    for (size_t index = 0; index < count; index++)
        numbers[index] = first + (double)index;
    return (struct argument){td_text_of(name), ARGUMENT_BARE, td_layout_dense(TD_F32, &shape),
                             .data = numbers};
}

static void make_inputs(struct argument *inputs, const uint8_t *settings)
{
    int64_t h = settings[0] % 13;
    int64_t w = settings[1] % 71;
    inputs[0] = new_tensor("x", TD_F32, (struct td_shape){2, {h, w}});
    inputs[1] = new_tensor("y", TD_F32, (struct td_shape){1, {w}});
    inputs[2] = new_tensor("w", TD_F32, (struct td_shape){2, {3, 3}});
    inputs[3] = new_tensor("i", TD_I32, (struct td_shape){2, {h, 1}});
    inputs[4] = new_tensor("s", TD_I16, (struct td_shape){2, {h, w}});
    inputs[5] = new_tensor("u", TD_U16, (struct td_shape){0, {0}});
    inputs[6] = new_tensor("q", TD_I8, (struct td_shape){3, {2, h, w}});
    inputs[7] = new_tensor("f", TD_U8, (struct td_shape){3, {h, w, 3}});
    inputs[8] = new_bare("k", (struct td_shape){0, {0}}, (int8_t)settings[2] / 2.0);
    inputs[9] = new_bare("l", (struct td_shape){1, {3}}, settings[2] % 4);
}

static bool is_quick(const struct task *task)
{
    uint64_t tiles = 0;
    for (int pass = 0; pass < task_pass_count(task); pass++)
        tiles += task_tile_count(task, pass);
    return tiles <= MOST_TILES && task_scratch_bytes(task) <= MOST_SCRATCH_BYTES;
}

/* Returns the scratch memory, which holds the results. */
static void *run(struct task *task, bool is_backwards)
{
    static _Alignas(ENGINE_ALIGNMENT) char workspace[ENGINE_WORKSPACE_BYTES];
    size_t size = (size_t)task_scratch_bytes(task);
    void *scratch;
    require(posix_memalign(&scratch, ENGINE_ALIGNMENT, size) == 0, "there is memory");
    memset(scratch, is_backwards ? 0x5a : 0xc3, size);
    memset(workspace, is_backwards ? 0x5a : 0xc3, SOILED_WORKSPACE_BYTES);
    task_bind(task, scratch);
    for (int pass = 0; pass < task_pass_count(task); pass++) {
        char description[80];
        task_describe_pass(task, pass, description, sizeof description);
        uint32_t count = task_tile_count(task, pass);
        for (uint32_t tile = 0; tile < count; tile++)
            task_run_tile(task, pass, is_backwards ? count - 1 - tile : tile, workspace);
    }
    return scratch;
}

static void compare_runs(struct task *first, struct task *second)
{
    void *first_scratch = run(first, false);
    void *second_scratch = run(second, true);
    struct task_output a = task_output(first, 0);
    struct task_output b = task_output(second, 0);
    size_t bytes = (size_t)td_layout_bytes(&a.layout);
    require(bytes == 0 || memcmp(a.data, b.data, bytes) == 0, "results depend on inputs alone");
    free(first_scratch);
    free(second_scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct engine *engines[2];
    if (size < SETTING_BYTES)
        return 0;
    struct td_error error;
    struct engine **engine = &engines[data[3] % 2];
    if (!*engine)
        *engine = engine_new(data[3] % 2 ? "generic" : NULL, &error);

    struct argument inputs[INPUT_COUNT];
    make_inputs(inputs, data);
    struct td_text program = {(const char *)data + SETTING_BYTES, size - SETTING_BYTES};
    struct request request = {program, inputs, INPUT_COUNT, .wants_last_value = true};
    struct task *first = task_new(*engine, &request, &error);
    if (first) {
        struct task *second = task_new(*engine, &request, &error);
        require(second != NULL, "a cached plan works as a fresh one does");
        if (is_quick(first))
            compare_runs(first, second);
        task_free(first);
        task_free(second);
    } else {
        require(error.code != TD_OK && error.message[0], "a refusal has a code and a message");
    }
    for (int index = 0; index < INPUT_COUNT; index++)
        free(inputs[index].data);
    return 0;
}
