#include "daemon/exec/runner.h"

_Static_assert(sizeof(struct stage) <= MAP_BYTES_FOR_STEP, "the planner's bound");

/* For a program that is a load, an operation with a stream, perhaps a relu, and a store. */
static const struct binary_loops *find_loops(const struct runner *runner)
{
    const struct map_program *program = runner->program;
    const struct map_step *steps = program->steps;
    bool has_relu = program->step_count == 4 && steps[2].operation == OP_RELU;
    if (program->step_count != 3 + has_relu || steps[0].dtype != TD_F32 ||
        steps[1].lanes != LANES_F32 || steps[1].place != PLACE_STREAM ||
        steps[program->step_count - 1].dtype != TD_F32)
        return NULL;
    const struct binary_loops *loops = &runner->kernels->binary[steps[1].operation][has_relu];
    return loops->stream ? loops : NULL;
}

int64_t runner_shortest_row(const struct runner *runner)
{
    /* A loop's tail is one partial vector, but the stages' tail is a padded copy of every stream.
     */
    return (int64_t)(find_loops(runner) ? 32 : 2 * runner->block);
}

struct runner runner_new(struct evaluation *evaluation, const struct map_program *program)
{
    const struct map_kernels *kernels = evaluation->kernels->map;
    struct runner runner = {
        .kernels = kernels,
        .program = program,
        .streams =
            workspace_take(evaluation, (size_t)program->stream_count * sizeof *runner.streams),
        .block = kernels->block_bytes / (size_t)program->lane_size,
    };
    for (int i = 0; i < program->stream_count; i++)
        runner.streams[i] = (struct runner_stream){
            .element_size = (size_t)td_dtype_size(program->streams[i]->dtype)};
    return runner;
}

static stage_function find_stage(const struct map_kernels *kernels, const struct map_step *step,
                                 bool is_scalar)
{
    const struct stage_set *set = kernels->stages[step->lanes];
    if (step->operation == OP_STORE)
        return set->store[step->dtype];
    if (step->operation == OP_SATURATE)
        return set->saturate[step->dtype];
    const struct stage_variants *variants =
        step->operation == OP_LOAD ? &set->load[step->dtype] : &set->compute[step->operation];
    if (!variants->stream)
        variants = &kernels->maths[step->operation];
    return is_scalar ? variants->scalar : variants->stream;
}

void runner_link(struct runner *runner, struct evaluation *evaluation)
{
    const struct map_program *program = runner->program;
    const char *first_result = runner->streams[program->operand_count].row;
    runner->streaming =
        evaluation->cache_use == CACHE_STREAM && !workspace_holds(evaluation, first_result);
    const struct binary_loops *loops = find_loops(runner);
    if (loops && !runner->streaming && !runner->streams[program->steps[0].index].is_scalar) {
        runner->loop =
            runner->streams[program->steps[1].index].is_scalar ? loops->scalar : loops->stream;
        return;
    }

    size_t block_bytes = runner->kernels->block_bytes;
    for (int i = 0; i < program->stream_count; i++) {
        if (!runner->streams[i].is_scalar)
            runner->streams[i].tail = workspace_take(evaluation, block_bytes);
    }
    char *slots = workspace_take(evaluation, (size_t)program->slot_count * block_bytes);
    runner->stages =
        workspace_take(evaluation, (size_t)(program->step_count + 1) * sizeof *runner->stages);
    for (int i = 0; i < program->step_count; i++) {
        const struct map_step *step = &program->steps[i];
        bool is_stream = step->place == PLACE_STREAM;
        runner->stages[i] = (struct stage){
            .run = find_stage(runner->kernels, step,
                              is_stream && runner->streams[step->index].is_scalar),
            .memory = step->place == PLACE_SLOT ? slots + (size_t)step->index * block_bytes : NULL,
            .advance = is_stream ? SIZE_MAX : 0,
            .prefetches = is_stream && evaluation->cache_use != CACHE_HOLDS_THEM &&
                          !workspace_holds(evaluation, runner->streams[step->index].row),
        };
    }
    runner->stages[program->step_count].run = NULL;
}

/* Runs whole blocks, from element `first` of the row. */
static void run_blocks(const struct runner *runner, size_t first, size_t count)
{
    const struct map_program *program = runner->program;
    for (int i = 0; i < program->step_count; i++) {
        const struct map_step *step = &program->steps[i];
        if (step->place != PLACE_STREAM)
            continue;
        const struct runner_stream *stream = &runner->streams[step->index];
        struct stage *stage = &runner->stages[i];
        stage->memory = stream->row + (stream->is_scalar ? 0 : first * stream->element_size);
        if (runner->streaming && step->operation == OP_STORE) {
            const struct stage_set *set = runner->kernels->stages[step->lanes];
            bool is_aligned = (uintptr_t)stage->memory % runner->kernels->vector_bytes == 0;
            stage_function streaming = set->store_streaming[step->dtype];
            stage->run = is_aligned && streaming ? streaming : set->store[step->dtype];
        }
    }
    runner->kernels->run(runner->stages, count, runner->block);
}

/*
 * Less than a block goes through the same stages, by way of a padded copy, so that it gives the
 * same bits and touches nothing past the row. The padding repeats no old data: odd values there,
 * such as another client's NaNs, would send a whole block down a slow path.
 */
static void run_partial_block(const struct runner *runner, size_t first, size_t count)
{
    const struct map_program *program = runner->program;
    for (int i = 0; i < program->operand_count; i++) {
        const struct runner_stream *stream = &runner->streams[i];
        if (stream->is_scalar)
            continue;
        memset(stream->tail, 0, runner->block * stream->element_size);
        memcpy(stream->tail, stream->row + first * stream->element_size,
               count * stream->element_size);
    }
    for (int i = 0; i < program->step_count; i++) {
        const struct map_step *step = &program->steps[i];
        if (step->place != PLACE_STREAM)
            continue;
        const struct runner_stream *stream = &runner->streams[step->index];
        runner->stages[i].memory = stream->is_scalar ? stream->row : stream->tail;
        if (runner->streaming && step->operation == OP_STORE)
            runner->stages[i].run = find_stage(runner->kernels, step, false);
    }
    runner->kernels->run(runner->stages, runner->block, runner->block);
    for (int i = program->operand_count; i < program->stream_count; i++) {
        const struct runner_stream *stream = &runner->streams[i];
        memcpy(stream->row + first * stream->element_size, stream->tail,
               count * stream->element_size);
    }
}

/* How many elements lie before the first result's first whole cache line. */
static size_t count_unaligned(const struct runner *runner, size_t count)
{
    const size_t line = 64;
    const struct runner_stream *result = &runner->streams[runner->program->operand_count];
    size_t unaligned = -(uintptr_t)result->row % line / result->element_size;
    return unaligned < runner->block && count >= 16 * runner->block ? unaligned : 0;
}

void runner_run_row(const struct runner *runner, size_t count)
{
    const struct map_program *program = runner->program;
    if (runner->loop) {
        runner->loop((float *)runner->streams[program->operand_count].row,
                     (const float *)runner->streams[program->steps[0].index].row,
                     (const float *)runner->streams[program->steps[1].index].row, count);
        return;
    }

    size_t head = count_unaligned(runner, count);
    size_t tail = (count - head) & (runner->block - 1);
    if (head > 0)
        run_partial_block(runner, 0, head);
    if (count > head + tail)
        run_blocks(runner, head, count - head - tail);
    if (tail > 0)
        run_partial_block(runner, count - tail, tail);
}
