/* A compiled request: passes over a graph, with no address and none of a client's data. */
#pragma once

#include "daemon/compiler/arena.h"
#include "daemon/compiler/formula.h"
#include "daemon/compiler/graph.h"
#include "proto/error.h"

enum {
    PLAN_WORKSPACE_BYTES = 1024 * 1024,
    PLAN_ALIGNMENT = 64,
    /* Bare numbers in a program, with those that its arithmetic and its lists add. */
    PLAN_MAX_FORMULAS = 16 * 1024,
};

/* What tiles are sized for. */
struct machine {
    /* In the units of estimate.h. */
    double tile_work;
    /* A pass that moves more bytes than this writes past the cache. */
    double streaming_bytes;
};

/* For each output, one bit for each input. */
struct aliasing {
    /* They may share a byte. */
    uint64_t shares[TD_MAX_OUTPUTS];
    /* Each element lies exactly on the other's. */
    uint64_t coincides[TD_MAX_OUTPUTS];
};

struct pass {
    /* What it writes, or the first of them. */
    const struct node *node;
    struct placement target;
    /* The node is in memory already, and is only copied. */
    bool copies;
    /* For an elementwise pass, which may have several results. */
    const struct map_program *map;
    enum cache_use cache_use;
    struct box tile;
    uint32_t tile_count;
    /* Its one tile is run by that of the pass before, straight after its own work. */
    bool is_carried;
    /* Of a tile at worst, in the units of estimate.h. */
    double tile_work;
    /* What all the tiles read and write, by estimate. */
    double memory_bytes;
};

struct plan_output {
    struct td_text name;
    struct td_layout layout;
    bool is_inline;
    struct node *node;
};

/* Regions are numbered: the inputs, the outputs, the constants, then each value in scratch. */
struct plan {
    struct arena arena;
    int references;

    const struct td_text *input_names;
    int input_count;
    struct plan_output *outputs;
    int output_count;

    const struct formula *formulas;
    int formula_count;
    const struct fact *facts;
    const struct constant_link *constants;
    size_t constant_bytes;

    const struct pass *passes;
    int pass_count;

    int region_count;
    /* By region, for inline outputs and values in scratch. */
    const uint64_t *scratch_offsets;
    uint64_t scratch_bytes;
};

static inline int plan_output_region(const struct plan *plan, int output)
{
    return plan->input_count + output;
}

static inline int plan_constant_region(const struct plan *plan)
{
    return plan->input_count + plan->output_count;
}

/* The new plan has one reference. */
struct plan *plan_compile(const struct request *request, const struct aliasing *aliasing,
                          const struct machine *machine, struct td_error *error);
void plan_release(struct plan *plan);

/* Fills the constant region for one run, given the values of the formulas. */
void plan_bind_constants(const struct plan *plan, const struct argument *inputs,
                         const double *values, char *region);

void plan_describe_pass(const struct plan *plan, int index, char *text, size_t size);
