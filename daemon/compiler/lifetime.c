#include "daemon/compiler/lifetime.h"

#include "daemon/compiler/map_program.h"

#include <limits.h>

/* A pass, and within an elementwise pass the step, which every block goes through in order. */
struct moment {
    int pass;
    int step;
};

enum {
    /* Elements other than the one being written are touched, so no order within the pass holds. */
    ANY_STEP_OF_READING = INT_MAX,
    ANY_STEP_OF_WRITING = -1,
};

struct lifetime {
    struct moment last_read;
    struct moment written;
    /* Zero if the region is never written. */
    uint64_t bytes;
    /* In scratch: where it starts, and the live region above it. */
    uint64_t offset;
    struct lifetime *above;
};

static bool is_before(struct moment a, struct moment b)
{
    return a.pass != b.pass ? a.pass < b.pass : a.step < b.step;
}

static void note_reading(struct lifetime *lifetimes, const struct node *node, struct moment moment);

static void note_inputs(struct lifetime *lifetimes, const struct node *node, int pass)
{
    struct node *const *inputs = node->map ? node->map->streams : node->inputs;
    int count = node->map ? node->map->operand_count : node->input_count;
    for (int i = 0; i < count; i++) {
        if (td_shape_elements(&inputs[i]->shape) > 0)
            note_reading(lifetimes, inputs[i], (struct moment){pass, ANY_STEP_OF_READING});
    }
}

static void note_reading(struct lifetime *lifetimes, const struct node *node, struct moment moment)
{
    if (!node->resident) {
        note_inputs(lifetimes, node, moment.pass);
        return;
    }
    struct lifetime *lifetime = &lifetimes[node->placement.region];
    if (node->type->kind != NODE_INPUT)
        moment.step = ANY_STEP_OF_READING;
    if (is_before(lifetime->last_read, moment))
        lifetime->last_read = moment;
}

static void note_writing(struct lifetime *lifetime, const struct node *node, struct moment moment)
{
    lifetime->written = moment;
    lifetime->bytes =
        (uint64_t)td_shape_elements(&node->shape) * (uint64_t)td_dtype_size(node->dtype);
    lifetime->bytes = (lifetime->bytes + PLAN_ALIGNMENT - 1) / PLAN_ALIGNMENT * PLAN_ALIGNMENT;
}

static void note_map(struct lifetime *lifetimes, const struct map_program *map, int pass)
{
    for (int i = 0; i < map->step_count; i++) {
        const struct map_step *step = &map->steps[i];
        if (step->place != PLACE_STREAM)
            continue;
        const struct node *node = map->streams[step->index];
        if (step->operation == OP_STORE)
            note_writing(&lifetimes[node->placement.region], node, (struct moment){pass, i});
        else
            note_reading(lifetimes, node, (struct moment){pass, i});
    }
}

struct lifetime *lifetimes_measure(struct compiler *compiler)
{
    const struct plan *plan = compiler->plan;
    struct lifetime *lifetimes =
        compile_borrow(compiler, (size_t)plan->region_count, sizeof *lifetimes);
    for (int i = 0; i < plan->region_count; i++)
        lifetimes[i].last_read.pass = -1;

    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        if (pass->map) {
            note_map(lifetimes, pass->map, i);
            continue;
        }
        if (pass->copies)
            note_reading(lifetimes, pass->node, (struct moment){i, ANY_STEP_OF_READING});
        else
            note_inputs(lifetimes, pass->node, i);
        note_writing(&lifetimes[pass->target.region], pass->node,
                     (struct moment){i, ANY_STEP_OF_WRITING});
    }
    return lifetimes;
}

uint64_t lifetimes_premature_outputs(const struct compiler *compiler,
                                     const struct lifetime *lifetimes)
{
    const struct plan *plan = compiler->plan;
    const struct aliasing *aliasing = compiler->aliasing;
    uint64_t premature = 0;
    for (int output = 0; output < plan->output_count; output++) {
        for (int input = 0; input < plan->input_count; input++) {
            if (!(aliasing->shares[output] >> input & 1))
                continue;
            struct moment written = lifetimes[plan_output_region(plan, output)].written;
            if (!(aliasing->coincides[output] >> input & 1))
                written.step = ANY_STEP_OF_WRITING;
            if (!is_before(lifetimes[input].last_read, written))
                premature |= UINT64_C(1) << output;
        }
    }
    return premature;
}

/* First fit, among the regions that are still to be read. `live` is in order of offset. */
static void place_in_scratch(struct lifetime **live, struct lifetime *region, uint64_t floor)
{
    region->offset = floor;
    while (*live) {
        struct lifetime *other = *live;
        if (other->last_read.pass < region->written.pass &&
            other->written.pass < region->written.pass) {
            *live = other->above;
        } else if (region->offset + region->bytes > other->offset) {
            region->offset = other->offset + other->bytes;
            live = &other->above;
        } else {
            break;
        }
    }
    region->above = *live;
    *live = region;
}

void lifetimes_assign_scratch(struct compiler *compiler, struct lifetime *lifetimes)
{
    struct plan *plan = compiler->plan;
    uint64_t *offsets = compile_keep(compiler, (size_t)plan->region_count, sizeof *offsets);
    for (int i = 0; i < plan->output_count; i++) {
        if (!plan->outputs[i].is_inline)
            continue;
        offsets[plan_output_region(plan, i)] = plan->scratch_bytes;
        plan->scratch_bytes += lifetimes[plan_output_region(plan, i)].bytes;
    }

    uint64_t floor = plan->scratch_bytes;
    struct lifetime *live = NULL;
    for (const struct pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        int results = pass->map ? pass->map->stream_count - pass->map->operand_count : 1;
        for (int i = 0; i < results; i++) {
            int region = pass->map
                             ? pass->map->streams[pass->map->operand_count + i]->placement.region
                             : pass->target.region;
            if (region <= plan_constant_region(plan))
                continue;
            place_in_scratch(&live, &lifetimes[region], floor);
            offsets[region] = lifetimes[region].offset;
            if (offsets[region] + lifetimes[region].bytes > plan->scratch_bytes)
                plan->scratch_bytes = offsets[region] + lifetimes[region].bytes;
        }
    }
    plan->scratch_offsets = offsets;
}
