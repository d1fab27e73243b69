#include "daemon/server/warmup.h"

#include <sys/mman.h>

enum {
    SIDE = 16,
    SCRATCH_BYTES = 1024 * 1024,
};

static const char *const programs[] = {
    "relu(x * x + 1)",
    "u8(clip(x / 3 - frame, 0, 255))",
    "prelu(max(x, x[0]), 0.25)",
};

static bool run_program(struct engine *engine, const char *program, char *workspace,
                        struct td_error *error)
{
    float zeros[SIDE * SIDE] = {0};
    const struct td_shape shape = {2, {SIDE, SIDE}};
    const struct argument inputs[] = {
        {td_text_of("x"), ARGUMENT_INLINE, td_layout_dense(TD_F32, &shape), .data = zeros},
        {td_text_of("frame"), ARGUMENT_INLINE, td_layout_dense(TD_U8, &shape), .data = zeros},
    };
    const struct request request = {td_text_of(program), inputs, 2, .wants_last_value = true};
    struct task *task = task_new(engine, &request, error);
    if (!task)
        return false;
    bool fits = task_scratch_bytes(task) <= SCRATCH_BYTES;
    if (fits)
        task_bind(task, workspace + ENGINE_WORKSPACE_BYTES);
    for (int pass = 0; fits && pass < task_pass_count(task); pass++) {
        for (uint32_t tile = 0; tile < task_tile_count(task, pass); tile++)
            task_run_tile(task, pass, tile, workspace);
    }
    task_free(task);
    return fits || td_fail(error, TD_LIMIT, "warming up needs too much scratch memory");
}

bool warm_up(struct engine *engine, struct td_error *error)
{
    const size_t size = ENGINE_WORKSPACE_BYTES + SCRATCH_BYTES;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return td_fail(error, TD_LIMIT, "out of memory");
    bool is_warm = true;
    for (size_t index = 0; is_warm && index < sizeof programs / sizeof programs[0]; index++)
        is_warm = run_program(engine, programs[index], memory, error);
    munmap(memory, size);
    return is_warm;
}
