#include "daemon/compiler/map_program.h"

#include "daemon/compiler/estimate.h"
#include "daemon/compiler/fuse.h"

/* What the code so far has done with a term. */
struct term_state {
    int uses_left;
    /* How many slots computing it may hold at once. The hungrier operand goes first. */
    int hunger;
    enum map_place place;
    int index;
    /* The step that put it in a slot. */
    int spill_step;
};

struct generator {
    struct compiler *compiler;
    struct expression expression;
    struct term_state *states;
    struct map_program program;
    int accumulator;
    int *free_slots;
    int free_slot_count;
    /* By step: a spill that nothing has read so far. */
    bool *is_unread;
};

static enum td_dtype lane_dtype(const struct generator *generator)
{
    /* An expression as a whole has none of the other kinds. */
    static const enum td_dtype dtypes[] = {
        [LANES_F32] = TD_F32, [LANES_I32] = TD_I32, [LANES_I16] = TD_I16, [LANES_U8] = TD_U8};
    return dtypes[generator->expression.lanes];
}

static void emit(struct generator *generator, struct map_step step)
{
    generator->program.steps[generator->program.step_count++] = step;
}

/* The operation that gives the same result with its operands exchanged, or OP_LOAD. */
static enum operation mirror_of(enum operation operation)
{
    switch (operation) {
    case OP_SUBTRACT:
        return OP_SUBTRACT_FROM;
    case OP_DIVIDE:
        return OP_DIVIDE_INTO;
    case OP_LESS:
        return OP_GREATER;
    case OP_LESS_EQUAL:
        return OP_GREATER_EQUAL;
    case OP_GREATER:
        return OP_LESS;
    case OP_GREATER_EQUAL:
        return OP_LESS_EQUAL;
    case OP_PRELU:
    case OP_PICK_IF:
    case OP_PICK_UNLESS:
    case OP_SUBTRACT_SATURATED:
    case OP_POW:
    case OP_POW_UNIFORM:
        return OP_LOAD;
    default:
        return operation;
    }
}

/* Whether a stage can read the term as it lies, with no widening. */
static bool is_at_hand(const struct generator *generator, int term)
{
    enum map_place place = generator->states[term].place;
    int size = td_dtype_size(generator->expression.terms[term].dtype);
    return place == PLACE_SLOT || (place == PLACE_STREAM && size == generator->program.lane_size);
}

static void spill(struct generator *generator, int term)
{
    struct term_state *state = &generator->states[term];
    state->place = PLACE_SLOT;
    state->index = generator->free_slot_count > 0
                       ? generator->free_slots[--generator->free_slot_count]
                       : generator->program.slot_count++;
    state->spill_step = generator->program.step_count;
    generator->is_unread[state->spill_step] = true;
    emit(generator, (struct map_step){OP_STORE, generator->expression.lanes, lane_dtype(generator),
                                      PLACE_SLOT, state->index});
}

static void emit_reading(struct generator *generator, enum operation operation, enum lanes lanes,
                         int term)
{
    const struct term_state *state = &generator->states[term];
    enum td_dtype dtype = generator->expression.terms[term].dtype;
    if (state->place == PLACE_SLOT) {
        dtype = lane_dtype(generator);
        generator->is_unread[state->spill_step] = false;
    }
    emit(generator, (struct map_step){operation, lanes, dtype, state->place, state->index});
}

static void release(struct generator *generator, int term)
{
    struct term_state *state = &generator->states[term];
    if (--state->uses_left == 0 && state->place == PLACE_SLOT)
        generator->free_slots[generator->free_slot_count++] = state->index;
}

static bool is_better_mirrored(const struct generator *generator, const struct term *term)
{
    if (mirror_of(term->operation) == OP_LOAD || term->left == term->right)
        return false;
    bool left_at_hand = is_at_hand(generator, term->left);
    bool right_at_hand = is_at_hand(generator, term->right);
    if (left_at_hand != right_at_hand)
        return left_at_hand;
    if (!left_at_hand)
        return generator->states[term->left].hunger > generator->states[term->right].hunger;
    if (generator->accumulator == term->left || generator->accumulator == term->right)
        return generator->accumulator == term->right;
    /* A broadcast operand is cheapest on the right, where it is read once for a whole block. */
    const struct term *terms = generator->expression.terms;
    return td_shape_elements(&terms[term->left].node->shape) <
           td_shape_elements(&terms[term->right].node->shape);
}

static void generate(struct generator *generator, int index);

static void generate_binary(struct generator *generator, const struct term *term)
{
    if (term->operation == OP_MULTIPLY && term->lanes == LANES_F32 && term->left == term->right) {
        generate(generator, term->left);
        emit(generator, (struct map_step){OP_SQUARE, LANES_F32, TD_F32, PLACE_NONE, 0});
        release(generator, term->right);
        return;
    }

    bool mirrored = is_better_mirrored(generator, term);
    int in_accumulator = mirrored ? term->right : term->left;
    int in_memory = mirrored ? term->left : term->right;
    if (!is_at_hand(generator, in_memory))
        generate(generator, in_memory);
    if (!is_at_hand(generator, in_memory))
        spill(generator, in_memory);
    generate(generator, in_accumulator);
    emit_reading(generator, mirrored ? mirror_of(term->operation) : term->operation, term->lanes,
                 in_memory);
    release(generator, term->right);
}

/* Leaves the term in the accumulator, and in a slot too if it is used again. */
static void generate(struct generator *generator, int index)
{
    const struct term *term = &generator->expression.terms[index];
    const struct term_state *state = &generator->states[index];
    if (generator->accumulator == index)
        return;

    if (state->place != PLACE_NONE) {
        emit_reading(generator, OP_LOAD, generator->expression.lanes, index);
    } else {
        if (term->right != NO_TERM) {
            generate_binary(generator, term);
        } else {
            generate(generator, term->left);
            emit(generator,
                 (struct map_step){term->operation, term->lanes, term->dtype, PLACE_NONE, 0});
        }
        release(generator, term->left);
        if (state->uses_left > 1)
            spill(generator, index);
    }
    generator->accumulator = index;
}

/* Counts each term's uses, and makes streams of the operands and the results. */
static void survey(struct generator *generator)
{
    const struct expression *expression = &generator->expression;
    struct term_state *states = generator->states;
    for (int i = 0; i < expression->result_count; i++)
        states[expression->result_terms[i]].uses_left++;
    int stream_count = expression->result_count;
    for (int i = expression->term_count - 1; i >= 0; i--) {
        const struct term *term = &expression->terms[i];
        stream_count += term->operation == OP_LOAD;
        if (states[i].uses_left > 0 && term->left != NO_TERM)
            states[term->left].uses_left++;
        if (states[i].uses_left > 0 && term->right != NO_TERM)
            states[term->right].uses_left++;
    }

    struct map_program *program = &generator->program;
    program->streams =
        compile_keep(generator->compiler, (size_t)stream_count, sizeof(struct node *));
    for (int i = 0; i < expression->term_count; i++) {
        const struct term *term = &expression->terms[i];
        if (term->operation == OP_LOAD) {
            states[i].place = PLACE_STREAM;
            states[i].index = program->stream_count;
            program->streams[program->stream_count++] = term->node;
            continue;
        }
        int left = states[term->left].hunger;
        int right = term->right == NO_TERM ? -1 : states[term->right].hunger;
        states[i].hunger = (left > right ? left : right) + (left == right);
    }
    program->operand_count = program->stream_count;
    for (int i = 0; i < expression->result_count; i++)
        program->streams[program->stream_count++] = expression->results[i];
}

/* Drops spills that nothing reads, and lets loads and stores do the conversions beside them. */
static void tidy(struct generator *generator)
{
    struct map_program *program = &generator->program;
    int kept = 1;
    for (int i = 1; i < program->step_count; i++) {
        struct map_step step = program->steps[i];
        struct map_step *before = &program->steps[kept - 1];
        if (before->operation == OP_LOAD && step.operation == OP_TO_F32) {
            before->lanes = LANES_F32;
        } else if (before->operation == OP_TO_I32 && step.operation == OP_STORE &&
                   !generator->is_unread[i]) {
            *before = step;
            before->lanes = LANES_F32;
        } else if (!generator->is_unread[i]) {
            program->steps[kept++] = step;
        }
    }
    program->step_count = kept;
}

const struct map_program *map_program_build(struct compiler *compiler, struct node *const *results,
                                            int count)
{
    struct generator generator = {
        .compiler = compiler,
        .expression = expression_gather(compiler, results, count),
        .accumulator = NO_TERM,
    };
    const struct expression *expression = &generator.expression;
    struct map_program *program = &generator.program;
    expression_narrow(compiler, &generator.expression);

    /* A term costs at most two loads, its operation and a spill; a result, a load and a store. */
    size_t terms = (size_t)expression->term_count;
    size_t most_steps = 4 * terms + 2 * (size_t)count;
    generator.states = compile_borrow(compiler, terms, sizeof *generator.states);
    generator.free_slots = compile_borrow(compiler, terms, sizeof *generator.free_slots);
    generator.is_unread = compile_borrow(compiler, most_steps, sizeof *generator.is_unread);
    program->steps = compile_borrow(compiler, most_steps, sizeof *program->steps);
    program->lane_size = lanes_size(expression->lanes);
    survey(&generator);

    for (int i = 0; i < count; i++) {
        generate(&generator, expression->result_terms[i]);
        emit(&generator, (struct map_step){OP_STORE, expression->lanes, results[i]->dtype,
                                           PLACE_STREAM, program->operand_count + i});
        release(&generator, expression->result_terms[i]);
    }

    tidy(&generator);
    for (int i = 0; i < program->step_count; i++)
        program->work += operation_work(program->steps[i].operation) * program->lane_size / 16.0;
    program->steps = compile_keep_copy(compiler, program->steps, (size_t)program->step_count,
                                       sizeof *program->steps);
    return compile_keep_copy(compiler, program, 1, sizeof *program);
}

void map_program_estimate(struct estimate *estimate, const struct map_program *program,
                          const struct box *box)
{
    double elements = (double)box_elements(box);
    double setup = 40.0 * program->stream_count + 10.0 * program->step_count;
    estimate_work(estimate, elements * program->work + setup * ESTIMATE_SCALAR);

    /* Two arrays, which are in use while the operands are computed. */
    estimate_workspace(estimate, program->stream_count * MAP_BYTES_FOR_STREAM + PLAN_ALIGNMENT);

    /* Any stream but a single number may have to be laid out anew, and needs a block for tails. */
    double bytes =
        program->step_count * MAP_BYTES_FOR_STEP + (program->slot_count + 1) * MAP_MAX_BLOCK_BYTES;
    for (int i = 0; i < program->stream_count; i++) {
        const struct node *stream = program->streams[i];
        bool is_operand = i < program->operand_count;
        if (!is_operand || td_shape_elements(&stream->shape) > 1)
            bytes += elements * td_dtype_size(stream->dtype) + PLAN_ALIGNMENT + MAP_MAX_BLOCK_BYTES;
        if (is_operand) {
            struct box part = operand_box(stream, box);
            estimate_operand(estimate, stream, &part);
        } else {
            bytes += MAP_BYTES_FOR_RESULT;
        }
    }
    estimate_workspace(estimate, bytes);
}
