/*
 * Passes are planned from the outputs backwards. Tiling one may show that a node below it is better
 * stored; that node's pass is then planned in its turn, further back.
 */
#include "daemon/compiler/schedule.h"

#include "daemon/compiler/cost.h"
#include "daemon/compiler/grouping.h"
#include "daemon/compiler/lifetime.h"
#include "daemon/compiler/map_program.h"
#include "daemon/compiler/reshape.h"
#include "daemon/compiler/tiling.h"
#include "daemon/compiler/view.h"

#include <math.h>

struct schedule {
    struct compiler *compiler;
    struct member *members;
    int member_count;
    /* One bit for each output that is computed in scratch and copied out at the end. */
    uint64_t staged;
    /* The last one first. */
    struct pass *passes;
    int pass_count;
};

static struct placement output_placement(const struct plan *plan, int output)
{
    return placement_of_layout(plan_output_region(plan, output), &plan->outputs[output].layout);
}

static struct placement choose_home(const struct schedule *schedule, const struct node *node)
{
    struct plan *plan = schedule->compiler->plan;
    for (int i = 0; i < plan->output_count; i++) {
        if (plan->outputs[i].node == node && !(schedule->staged >> i & 1))
            return output_placement(plan, i);
    }
    struct td_layout layout = td_layout_dense(node->dtype, &node->shape);
    return placement_of_layout(plan->region_count++, &layout);
}

static void place_view(struct node *node)
{
    const struct node *input = node->inputs[0];
    node->placement = input->placement;
    if (node->type->kind == NODE_RESHAPE) {
        memset(node->placement.stride, 0, sizeof node->placement.stride);
        node->resident = reshape_strides(node, input->placement.stride, node->placement.stride);
        return;
    }
    int64_t offset = view_map_strides(node->parameters, node->shape.rank, input->placement.stride,
                                      node->placement.stride);
    node->placement.offset += offset * td_dtype_size(node->dtype);
    node->resident = true;
}

/* Finds a home for each newly stored node, and sees what views that puts in memory. */
static void place_nodes(const struct schedule *schedule)
{
    for (int i = schedule->member_count - 1; i >= 0; i--) {
        struct node *node = schedule->members[i].node;
        if (node->resident)
            continue;
        if (node->stored) {
            node->placement = choose_home(schedule, node);
            node->resident = true;
        } else if (node_only_rearranges(node) && node->inputs[0]->resident) {
            place_view(node);
        }
    }
}

/* The last resort for a pass whose smallest tile is too large: nothing stays nested in it. */
static bool store_inputs(const struct pass *pass)
{
    struct node *const *inputs = pass->map ? pass->map->streams : pass->node->inputs;
    int count = pass->map ? pass->map->operand_count : pass->node->input_count;
    bool changed = false;
    for (int i = 0; i < count; i++) {
        if (inputs[i]->resident)
            continue;
        inputs[i]->stored = true;
        changed = true;
    }
    return changed;
}

static enum cache_use choose_cache_use(const struct compiler *compiler, const struct pass *pass)
{
    /* More is unlikely to be in a core's own caches, least of all a frame later. */
    const double near_bytes = 1024 * 1024;
    const struct machine *machine = compiler->machine;
    if (pass->memory_bytes <= near_bytes)
        return CACHE_HOLDS_THEM;
    if (pass->memory_bytes <= machine->streaming_bytes)
        return CACHE_PREFETCH;
    /* In place, the lines are in the cache already, and streaming would only throw them out. */
    int output = pass->target.region - compiler->plan->input_count;
    bool in_place = output < compiler->plan->output_count && compiler->aliasing->shares[output];
    return in_place ? CACHE_PREFETCH : CACHE_STREAM;
}

static void add_pass(struct schedule *schedule, struct pass pass)
{
    struct compiler *compiler = schedule->compiler;
    for (;;) {
        bool is_bearable = tiling_choose(compiler, &pass);
        if (!cost_store_repeated_nodes(compiler, &pass)) {
            if (is_bearable)
                break;
            if (!store_inputs(&pass)) {
                compile_fail(
                    compiler, NULL, TD_LIMIT,
                    "one element of this %s needs more work or memory than a tile may have",
                    pass.node->type->name);
            }
        }
        place_nodes(schedule);
    }
    pass.cache_use = choose_cache_use(compiler, &pass);
    schedule->passes = compile_grow(compiler, schedule->passes, schedule->pass_count, sizeof pass);
    schedule->passes[schedule->pass_count++] = pass;
}

static void add_copy_passes(struct schedule *schedule)
{
    const struct plan *plan = schedule->compiler->plan;
    for (int i = 0; i < plan->output_count; i++) {
        const struct node *node = plan->outputs[i].node;
        struct placement target = output_placement(plan, i);
        if (node->stored && node->placement.region != target.region)
            add_pass(schedule, (struct pass){.node = node, .target = target, .copies = true});
    }
}

/* For the stored nodes among these members, which share a pass. */
static void add_computing_pass(struct schedule *schedule, const struct member *members, int count)
{
    struct node **results = NULL;
    int result_count = 0;
    for (int i = count - 1; i >= 0; i--) {
        if (!members[i].node->stored)
            continue;
        results = compile_grow(schedule->compiler, results, result_count, sizeof(struct node *));
        results[result_count++] = members[i].node;
    }
    if (result_count == 0)
        return;

    struct pass pass = {.node = results[0], .target = results[0]->placement};
    if (pass.node->type->kind == NODE_ELEMENTWISE)
        pass.map = map_program_build(schedule->compiler, results, result_count);
    add_pass(schedule, pass);
}

/* Handing a short pass to the pool can cost more than it does, above all on another core. */
static void carry_short_passes(struct pass *passes, int count, const struct machine *machine)
{
    double work = INFINITY;
    for (struct pass *pass = passes; pass < passes + count; pass++) {
        double own_work = pass->tile_count == 1 ? pass->tile_work : INFINITY;
        pass->is_carried = work + own_work <= machine->tile_work;
        work = pass->is_carried ? work + own_work : own_work;
    }
}

static void plan_passes(struct schedule *schedule)
{
    struct plan *plan = schedule->compiler->plan;
    const struct member *members = schedule->members;
    plan->region_count = plan_constant_region(plan) + 1;
    schedule->pass_count = 0;
    for (int i = 0; i < schedule->member_count; i++)
        members[i].node->resident = false;
    place_nodes(schedule);

    add_copy_passes(schedule);
    for (int first = 0, end = 1; first < schedule->member_count; first = end++) {
        while (members[first].shares_pass && end < schedule->member_count &&
               members[end].group == members[first].group)
            end++;
        add_computing_pass(schedule, members + first, end - first);
    }

    struct pass *passes =
        compile_keep(schedule->compiler, (size_t)schedule->pass_count, sizeof *passes);
    for (int i = 0; i < schedule->pass_count; i++)
        passes[i] = schedule->passes[schedule->pass_count - 1 - i];
    carry_short_passes(passes, schedule->pass_count, schedule->compiler->machine);
    plan->passes = passes;
    plan->pass_count = schedule->pass_count;
}

void schedule_passes(struct compiler *compiler)
{
    struct schedule schedule = {.compiler = compiler};
    schedule.member_count = grouping_decide(compiler, &schedule.members);
    compiler->term_of =
        compile_borrow(compiler, (size_t)compiler->node_count, sizeof *compiler->term_of);
    for (;;) {
        plan_passes(&schedule);
        struct lifetime *lifetimes = lifetimes_measure(compiler);
        uint64_t premature = lifetimes_premature_outputs(compiler, lifetimes);
        if (!premature) {
            lifetimes_assign_scratch(compiler, lifetimes);
            return;
        }
        schedule.staged |= premature;
    }
}
