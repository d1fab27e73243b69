#include "daemon/exec/whole_loops.h"

const struct binary_loops *find_binary_loops(const struct runner *runner)
{
    const struct map_program *program = runner->program;
    const struct map_step *steps = program->steps;
    bool has_relu = program->step_count == 4 && steps[2].operation == OP_RELU;
    if (program->step_count != 3 + has_relu || steps[0].dtype != TD_F32 ||
        steps[1].lanes != LANES_F32 || steps[1].place == PLACE_SLOT ||
        steps[program->step_count - 1].dtype != TD_F32)
        return NULL;
    const struct binary_loops *loops = &runner->kernels->binary[steps[1].operation][has_relu];
    return loops->stream ? loops : NULL;
}

/* Whether the steps between the load and the store are these, on f32 and with no slot. */
static bool computes(const struct map_program *program, const enum operation *operations, int count)
{
    if (program->step_count != count + 2 || program->slot_count > 0)
        return false;
    for (int i = 0; i < count; i++) {
        const struct map_step *step = &program->steps[1 + i];
        if (step->operation != operations[i] || step->lanes != LANES_F32)
            return false;
    }
    return program->steps[count + 1].dtype == TD_F32;
}

static enum coefficients kind_of_operand(const struct runner *runner, const struct map_step *step)
{
    if (runner_reads_scalar(runner, step))
        return COEFFICIENT_SCALARS;
    size_t cycle = step->place == PLACE_STREAM ? runner->streams[step->index].cycle : 0;
    size_t lanes = CYCLE_VECTORS * runner->kernels->vector_bytes / sizeof(float);
    return cycle > 0 && lanes % cycle == 0 ? COEFFICIENT_CYCLES : COEFFICIENT_STREAMS;
}

/* NULL unless one loop does the work of all the stages. */
static program_loop *find_affine_loop(const struct runner *runner)
{
    static const enum operation residual[] = {OP_MULTIPLY, OP_ADD, OP_ADD, OP_RELU};
    static const enum operation centre[] = {OP_SUBTRACT, OP_MULTIPLY};
    const struct affine_loops *loops = runner->kernels->affine;
    const struct map_program *program = runner->program;
    const struct map_step *steps = program->steps;
    if (program->step_count < 4)
        return NULL;
    /* Streamed floats wait for memory either way, and the stages' pace suits it better. */
    if (runner->streaming && steps->dtype == TD_F32)
        return NULL;
    enum coefficients a = kind_of_operand(runner, &steps[1]);
    enum coefficients b = kind_of_operand(runner, &steps[2]);
    if ((a == COEFFICIENT_SCALARS) != (b == COEFFICIENT_SCALARS))
        return NULL;
    enum coefficients kind = a == b ? a : COEFFICIENT_STREAMS;
    if (computes(program, residual, 2))
        return loops->scale[steps->dtype][kind];
    if (computes(program, centre, 2))
        return loops->centre[steps->dtype][kind];
    bool is_residual = computes(program, residual, 4) && steps->dtype == TD_F32 &&
                       kind == COEFFICIENT_SCALARS && !runner_reads_scalar(runner, &steps[3]);
    return is_residual ? loops->residual : NULL;
}

static program_loop *find_gamma_loop(const struct runner *runner)
{
    static const enum operation curve[] = {OP_MULTIPLY, OP_ADD, OP_POW_UNIFORM, OP_MAX, OP_MIN};
    const struct map_program *program = runner->program;
    const struct map_step *steps = program->steps;
    bool scales = steps[1].operation == OP_MULTIPLY;
    bool clips = steps[program->step_count - 2].operation == OP_MIN;
    int count = 1 + 2 * scales + 2 * clips;
    if (steps->dtype != TD_F32 || !computes(program, scales ? curve : curve + 2, count))
        return NULL;
    for (int i = 1; i <= count; i++) {
        if (!runner_reads_scalar(runner, &steps[i]))
            return NULL;
    }
    return runner->kernels->gamma[scales][clips];
}

program_loop *find_program_loop(const struct runner *runner)
{
    const struct map_step *first = runner->program->steps;
    if (runner_reads_scalar(runner, first))
        return runner->kernels->run;
    program_loop *loop = find_affine_loop(runner);
    if (!loop)
        loop = find_gamma_loop(runner);
    return loop ? loop : runner->kernels->stages[first->lanes]->start[first->dtype];
}
