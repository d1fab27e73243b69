#include "daemon/exec/engine.h"

#include "daemon/compiler/cache.h"
#include "daemon/exec/operators/elementwise.h"
#include "daemon/exec/overlap.h"
#include "kernels/map/map.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert((int)ENGINE_WORKSPACE_BYTES == PLAN_WORKSPACE_BYTES, "plans are made for it");
_Static_assert((int)ENGINE_ALIGNMENT == PLAN_ALIGNMENT, "plans are made for it");

struct engine {
    const struct kernels *kernels;
    struct plan_cache *cache;
};

struct task {
    const struct kernels *kernels;
    struct plan *plan;
    /* The constants follow these. */
    char *regions[];
};

static const struct kernels *choose_kernels(const char *isa, struct td_error *error)
{
    char names[64] = "";
    size_t used = 0;
    for (int i = 0; kernels_available(i); i++) {
        const struct kernels *kernels = kernels_available(i);
        if (!isa || strcmp(isa, kernels->name) == 0)
            return kernels;
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                                 kernels->name);
    }
    td_error_set(error, TD_BAD_REQUEST,
                 "instruction set '%.64s' is not available: this processor has %s", isa, names);
    return NULL;
}

#ifdef __x86_64__
/* Not sysconf(): on AMD it adds up the caches of all the chiplets, of which a core can use one. */
static double last_cache_bytes(void)
{
    char kibibytes[32];
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re");
    bool is_known = file && fgets(kibibytes, sizeof kibibytes, file);
    if (file)
        fclose(file);
    return is_known ? 1024 * strtod(kibibytes, NULL) : INFINITY;
}
#endif

/*
 * A tile takes about 15 us on a fast x86 core. An ARM gateway's core may be in-order and a
 * thirtieth as fast, and takes up to 200 us over a quarter of the work. Only x86 has streaming
 * stores. They win before the last cache is full, since it is shared.
 */
static struct machine describe_machine(const struct kernels *kernels)
{
    struct machine machine = {10e3 * (double)kernels->map->vector_bytes, INFINITY};
#ifdef __x86_64__
    machine.streaming_bytes = 0.7 * last_cache_bytes();
#endif
    return machine;
}

struct engine *engine_new(const char *isa, struct td_error *error)
{
    const struct kernels *kernels = choose_kernels(isa, error);
    if (!kernels)
        return NULL;
    struct machine machine = describe_machine(kernels);
    struct plan_cache *cache = plan_cache_new(&machine);
    struct engine *engine = cache ? malloc(sizeof *engine) : NULL;
    if (!engine) {
        plan_cache_free(cache);
        td_error_set(error, TD_LIMIT, "out of memory");
        return NULL;
    }
    *engine = (struct engine){kernels, cache};
    return engine;
}

void engine_free(struct engine *engine)
{
    if (engine)
        plan_cache_free(engine->cache);
    free(engine);
}

const char *engine_isa(const struct engine *engine)
{
    return engine->kernels->name;
}

struct task *task_new(struct engine *engine, const struct request *request, struct td_error *error)
{
    struct aliasing aliasing;
    if (!overlap_check(request, &aliasing, error))
        return NULL;
    const double *values;
    struct plan *plan = plan_cache_get(engine->cache, request, &aliasing, &values, error);
    if (!plan)
        return NULL;

    struct task *task =
        malloc(sizeof *task + (size_t)plan->region_count * sizeof(char *) + plan->constant_bytes);
    if (!task) {
        plan_release(plan);
        td_error_set(error, TD_LIMIT, "out of memory");
        return NULL;
    }
    *task = (struct task){engine->kernels, plan};
    memset(task->regions, 0, (size_t)plan->region_count * sizeof(char *));
    for (int i = 0; i < request->input_count; i++)
        task->regions[i] = request->inputs[i].data;
    for (int i = 0; i < plan->output_count; i++) {
        if (!plan->outputs[i].is_inline)
            task->regions[plan_output_region(plan, i)] = request->outputs[i].data;
    }
    char *constants = (char *)(task->regions + plan->region_count);
    task->regions[plan_constant_region(plan)] = constants;
    plan_bind_constants(plan, request->inputs, values, constants);
    return task;
}

void task_free(struct task *task)
{
    if (task)
        plan_release(task->plan);
    free(task);
}

size_t task_plan_bytes(const struct task *task)
{
    return task->plan->arena.bytes + task->plan->constant_bytes;
}

uint64_t task_scratch_bytes(const struct task *task)
{
    return task->plan->scratch_bytes;
}

void task_bind(struct task *task, void *scratch)
{
    const struct plan *plan = task->plan;
    if (plan->scratch_bytes == 0)
        return;
    for (int i = 0; i < plan->output_count; i++) {
        int region = plan_output_region(plan, i);
        if (plan->outputs[i].is_inline)
            task->regions[region] = (char *)scratch + plan->scratch_offsets[region];
    }
    for (int region = plan_constant_region(plan) + 1; region < plan->region_count; region++)
        task->regions[region] = (char *)scratch + plan->scratch_offsets[region];
}

int task_output_count(const struct task *task)
{
    return task->plan->output_count;
}

struct task_output task_output(const struct task *task, int index)
{
    const struct plan_output *output = &task->plan->outputs[index];
    const char *data = task->regions[plan_output_region(task->plan, index)];
    return (struct task_output){output->name, output->layout, output->is_inline, data ? data : ""};
}

int task_pass_count(const struct task *task)
{
    return task->plan->pass_count;
}

uint32_t task_tile_count(const struct task *task, int pass)
{
    const struct pass *planned = &task->plan->passes[pass];
    return planned->is_carried ? 0 : planned->tile_count;
}

void task_describe_pass(const struct task *task, int pass, char *text, size_t size)
{
    plan_describe_pass(task->plan, pass, text, size);
}

static struct box locate_tile(const struct pass *pass, uint32_t tile)
{
    struct box box = pass->tile;
    for (int axis = box.rank - 1; tile > 0; axis--) {
        uint32_t size = (uint32_t)pass->node->shape.size[axis];
        uint32_t count = (uint32_t)box.count[axis];
        uint32_t tiles = (size - 1) / count + 1;
        uint32_t start = tile % tiles * count;
        box.start[axis] = start;
        box.count[axis] = size - start < count ? size - start : count;
        tile /= tiles;
    }
    return box;
}

static void compute_box(struct evaluation *evaluation, const struct pass *planned,
                        const struct box *box)
{
    if (planned->map) {
        evaluate_stored_map(evaluation, planned->map, box);
        return;
    }
    struct view target =
        evaluate_placement(evaluation, planned->node->dtype, &planned->target, box);
    if (planned->copies)
        evaluate_into(evaluation, planned->node, box, &target);
    else
        evaluate_compute(evaluation, planned->node, box, &target);
}

static void run_tile(const struct task *task, const struct pass *planned, uint32_t tile,
                     void *workspace)
{
    struct evaluation evaluation = {task->kernels, task->regions, workspace,
                                    (char *)workspace + ENGINE_WORKSPACE_BYTES, planned->cache_use};
    struct box box = locate_tile(planned, tile);
    compute_box(&evaluation, planned, &box);
    if (planned->cache_use == CACHE_STREAM)
        task->kernels->fence();
}

void task_run_tile(const struct task *task, int pass, uint32_t tile, void *workspace)
{
    const struct plan *plan = task->plan;
    run_tile(task, &plan->passes[pass], tile, workspace);
    while (++pass < plan->pass_count && plan->passes[pass].is_carried)
        run_tile(task, &plan->passes[pass], 0, workspace);
}
