#include "daemon/exec/runner.h"

#include "daemon/exec/copy.h"
#include "daemon/exec/whole_loops.h"

_Static_assert(sizeof(struct stage) <= MAP_BYTES_FOR_STEP, "the planner's bound");

enum {
    /* A row this long is worth aligning and streaming. Half will do if it is whole cache lines. */
    LONG_ROW_BLOCKS = 8,
};

int64_t runner_shortest_row(const struct runner *runner)
{
    /* A loop's tail is one partial vector, but the stages' tail costs a whole block. */
    return (int64_t)(find_binary_loops(runner) ? 32 : 2 * runner->block);
}

void runner_init(struct runner *runner, struct evaluation *evaluation,
                 const struct map_program *program)
{
    const struct map_kernels *kernels = evaluation->kernels->map;
    *runner = (struct runner){
        .kernels = kernels,
        .program = program,
        .streams =
            workspace_take(evaluation, (size_t)program->stream_count * sizeof *runner->streams),
        .block = kernels->block_bytes / (size_t)program->lane_size,
    };
    for (int i = 0; i < program->stream_count; i++)
        runner->streams[i] = (struct runner_stream){
            .element_size = (size_t)td_dtype_size(program->streams[i]->dtype)};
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

/* The stage that does this step and the next, or NULL. */
static stage_function find_pair(const struct runner *runner, const struct map_step *steps)
{
    if (!operation_is_binary(steps[0].operation) || steps[0].lanes != LANES_F32 ||
        steps[1].lanes != LANES_F32)
        return NULL;
    for (const struct stage_pair *pair = runner->kernels->pairs; pair->both[0][0]; pair++) {
        if (pair->first == steps[0].operation && pair->second == steps[1].operation)
            return pair->both[runner_reads_scalar(runner, &steps[0])]
                             [runner_reads_scalar(runner, &steps[1])];
    }
    return NULL;
}

static bool works_in_place(const struct runner *runner)
{
    const struct map_program *program = runner->program;
    for (int result = program->operand_count; result < program->stream_count; result++) {
        for (int operand = 0; operand < program->operand_count; operand++) {
            if (runner->streams[result].row == runner->streams[operand].row)
                return true;
        }
    }
    return false;
}

static bool is_wider_than_first(const struct runner *runner, int stream)
{
    return runner->streams[stream].element_size >
           runner->streams[runner->program->steps->index].element_size;
}

/* Prefetching a result that will stay in the cache slows its stores, unless they are the most. */
static bool needs_prefetching(const struct runner *runner, const struct evaluation *evaluation,
                              const struct map_step *step)
{
    if (workspace_holds(evaluation, runner->streams[step->index].row))
        return false;
    if (step->operation == OP_STORE && !is_wider_than_first(runner, step->index))
        return evaluation->cache_use == CACHE_STREAM;
    return evaluation->cache_use != CACHE_HOLDS_THEM;
}

static void link_stages(struct runner *runner, struct evaluation *evaluation)
{
    const struct map_program *program = runner->program;
    size_t block_bytes = runner->kernels->block_bytes;
    char *slots = workspace_take(evaluation, (size_t)program->slot_count * block_bytes);
    runner->stages =
        workspace_take(evaluation, (size_t)(program->step_count + 1) * sizeof *runner->stages);
    for (int i = 0; i < program->step_count; i++) {
        const struct map_step *step = &program->steps[i];
        bool is_stream = step->place == PLACE_STREAM;
        stage_function pair = find_pair(runner, step);
        runner->stages[i] = (struct stage){
            .run =
                pair ? pair : find_stage(runner->kernels, step, runner_reads_scalar(runner, step)),
            .memory = step->place == PLACE_SLOT ? slots + (size_t)step->index * block_bytes : NULL,
            .advance = is_stream ? SIZE_MAX : 0,
            .prefetches = is_stream && needs_prefetching(runner, evaluation, step),
        };
    }
    runner->stages[0].waits_to_read =
        runner->stages[0].prefetches && !is_wider_than_first(runner, program->operand_count);
    runner->stages[program->step_count].run = NULL;
    runner->run = find_program_loop(runner);
}

/* Part of a cache line at either end of a row is written plainly, so only a long row gains. */
static bool suits_streaming(const struct runner *runner, size_t row_length)
{
    const struct runner_stream *result = &runner->streams[runner->program->operand_count];
    bool are_lines = rows_are_lines(result->row, result->pitch, row_length * result->element_size);
    return row_length >= (are_lines ? LONG_ROW_BLOCKS / 2 : LONG_ROW_BLOCKS) * runner->block;
}

void runner_link(struct runner *runner, struct evaluation *evaluation, size_t row_length)
{
    const struct map_program *program = runner->program;
    const char *first_result = runner->streams[program->operand_count].row;
    runner->streaming =
        evaluation_streams_to(evaluation, first_result) && suits_streaming(runner, row_length);
    const struct binary_loops *loops = find_binary_loops(runner);
    if (loops && !runner->streaming && !runner_reads_scalar(runner, &program->steps[0])) {
        runner->loop =
            runner_reads_scalar(runner, &program->steps[1]) ? loops->scalar : loops->stream;
        return;
    }

    for (int i = 0; i < program->stream_count; i++) {
        if (!runner->streams[i].is_scalar)
            runner->streams[i].tail = workspace_take(evaluation, runner->kernels->block_bytes);
    }
    runner->in_place = works_in_place(runner);
    link_stages(runner, evaluation);
}

/* Stores go past the cache if `wanted`, and if they are aligned as that needs. */
static void choose_stores(const struct runner *runner, bool wanted)
{
    const struct map_program *program = runner->program;
    for (int i = 0; i < program->step_count; i++) {
        const struct map_step *step = &program->steps[i];
        if (step->operation != OP_STORE || step->place != PLACE_STREAM)
            continue;
        struct stage *stage = &runner->stages[i];
        const struct stage_set *set = runner->kernels->stages[step->lanes];
        bool is_aligned = ((uintptr_t)stage->memory & (runner->kernels->vector_bytes - 1)) == 0;
        stage_function streaming = set->store_streaming[step->dtype];
        stage->run = wanted && is_aligned && streaming ? streaming : set->store[step->dtype];
    }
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
        runner->stages[i].memory =
            stream->row + (stream->is_scalar ? 0 : first * stream->element_size);
    }
    if (runner->streaming)
        choose_stores(runner, true);
    runner->run(runner->stages, count, runner->block);
}

/*
 * Less than a block goes through the same stages, by way of a padded copy, so that it gives the
 * same bits and touches nothing past the row. The padding repeats no old data: odd values there,
 * such as another client's NaNs, would send a whole block down a slow path.
 */
static void run_padded_block(const struct runner *runner, size_t first, size_t count)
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
    }
    if (runner->streaming)
        choose_stores(runner, false);
    runner->run(runner->stages, runner->block, runner->block);
    for (int i = program->operand_count; i < program->stream_count; i++) {
        const struct runner_stream *stream = &runner->streams[i];
        memcpy(stream->row + first * stream->element_size, stream->tail,
               count * stream->element_size);
    }
}

/* For `count` elements, less than a block, at the start or at the end of a row. */
static void run_edge(const struct runner *runner, size_t first, size_t count, size_t row_length)
{
    /* A whole block that overlaps its neighbour is cheaper, unless it splits a streamed line. */
    size_t result_size = runner->streams[runner->program->operand_count].element_size;
    bool splits_line = runner->streaming && count * result_size % CACHE_LINE != 0;
    if (runner->in_place || splits_line || row_length < runner->block)
        run_padded_block(runner, first, count);
    else
        run_blocks(runner, first == 0 ? 0 : row_length - runner->block, runner->block);
}

/* How many elements lie before the first result's first whole cache line. */
static size_t count_unaligned(const struct runner *runner, size_t count)
{
    const struct runner_stream *result = &runner->streams[runner->program->operand_count];
    size_t unaligned_bytes = -(uintptr_t)result->row % CACHE_LINE;
    if (unaligned_bytes == 0 || count < LONG_ROW_BLOCKS * runner->block)
        return 0;
    size_t unaligned = unaligned_bytes / result->element_size;
    return unaligned < runner->block ? unaligned : 0;
}

static void run_loop(const struct runner *runner, size_t count, ptrdiff_t rows)
{
    const struct map_step *steps = runner->program->steps;
    const struct runner_stream result = runner->streams[runner->program->operand_count];
    const struct runner_stream left = runner->streams[steps[0].index];
    const struct runner_stream right =
        steps[1].place == PLACE_STREAM ? runner->streams[steps[1].index] : left;
    for (ptrdiff_t row = 0; row < rows; row++) {
        runner->loop((float *)(result.row + row * result.pitch),
                     (const float *)(left.row + row * left.pitch),
                     (const float *)(right.row + row * right.pitch), count);
    }
}

void runner_run_row(const struct runner *runner, size_t count)
{
    if (runner->loop) {
        run_loop(runner, count, 1);
        return;
    }

    size_t head = count_unaligned(runner, count);
    size_t tail = (count - head) & (runner->block - 1);
    if (head > 0)
        run_edge(runner, 0, head, count);
    if (count > head + tail)
        run_blocks(runner, head, count - head - tail);
    if (tail > 0)
        run_edge(runner, count - tail, tail, count);
}

void runner_run_aside(const struct runner *runner, void *results, size_t count)
{
    struct runner_stream *result = &runner->streams[runner->program->operand_count];
    char *row = result->row;
    struct runner cached = *runner;
    cached.streaming = false;
    result->row = results;
    runner_run_row(&cached, count);
    result->row = row;
}

static void skip_rows(const struct runner *runner, ptrdiff_t rows)
{
    for (int i = 0; i < runner->program->stream_count; i++)
        runner->streams[i].row += rows * runner->streams[i].pitch;
}

void runner_run_rows(const struct runner *runner, size_t count, ptrdiff_t rows)
{
    if (runner->loop) {
        run_loop(runner, count, rows);
        return;
    }
    runner_run_row(runner, count);
    for (ptrdiff_t row = 1; row < rows; row++) {
        skip_rows(runner, 1);
        runner_run_row(runner, count);
    }
    skip_rows(runner, 1 - rows);
}
