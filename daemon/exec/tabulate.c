#include "daemon/exec/tabulate.h"

#include "kernels/reduce/reduce.h"

enum {
    ENTRIES = UINT8_MAX + 1,
    SHORTEST_ROW = 4 * ENTRIES,
};

/* NULL unless one u8 operand is all that changes along the row. */
static struct runner_stream *only_stream(const struct runner *runner)
{
    const struct map_program *program = runner->program;
    struct runner_stream *only = NULL;
    for (int i = 0; i < program->operand_count; i++) {
        if (runner->streams[i].is_scalar)
            continue;
        if (only || program->streams[i]->dtype != TD_U8)
            return NULL;
        only = &runner->streams[i];
    }
    return only;
}

bool tabulating_pays(const struct runner *runner, size_t count)
{
    const struct map_program *program = runner->program;
    if (count < SHORTEST_ROW || program->stream_count != program->operand_count + 1)
        return false;
    struct runner_stream *operand = only_stream(runner);
    struct runner_stream *result = &runner->streams[program->operand_count];
    /* The look-up reads some indices twice, so it cannot work in place. */
    if (!operand || operand->row == result->row)
        return false;
    double look_up = runner->kernels->look_up_work(result->element_size);
    /* It has no streaming stores. */
    if (runner->streaming)
        look_up += (double)result->element_size;
    return program->work * (double)(count - 2 * ENTRIES) >= look_up * (double)count;
}

void tabulate_row(const struct runner *runner, const struct kernels *kernels, size_t count)
{
    struct runner_stream *operand = only_stream(runner);
    const struct runner_stream *result = &runner->streams[runner->program->operand_count];
    uint8_t values[ENTRIES];
    _Alignas(64) char table[ENTRIES * sizeof(float)];
    for (int i = 0; i < ENTRIES; i++)
        values[i] = (uint8_t)i;
    ptrdiff_t entry_bytes = (ptrdiff_t)result->element_size;
    struct take_job job = {
        .to = result->row,
        .indices = operand->row,
        .count = (ptrdiff_t)count,
        .table = table,
        .entries = ENTRIES,
        .entry_pitch = entry_bytes,
        .entry_bytes = entry_bytes,
        .tables = 1,
    };
    char *indices = operand->row;
    operand->row = (char *)values;
    runner_run_aside(runner, table, ENTRIES);
    operand->row = indices;
    kernels->reduce->take_u8(&job);
}
