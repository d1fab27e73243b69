/* A fused elementwise expression, as steps for the one-accumulator machine in kernels/map. */
#pragma once

#include "daemon/compiler/graph.h"
#include "kernels/map/map.h"

struct compiler;

enum map_place {
    PLACE_NONE,
    /* The operands, and after them the results. */
    PLACE_STREAM,
    /* One block, which keeps a value while the accumulator is busy. */
    PLACE_SLOT,
};

struct map_step {
    enum operation operation;
    enum lanes lanes;
    /* Of the memory that a load or store touches, or of the range to saturate to. */
    enum td_dtype dtype;
    enum map_place place;
    int index;
};

struct map_program {
    /* The streams: operands, which may be smaller and broadcast, then results of one shape. */
    struct node **streams;
    int operand_count;
    int stream_count;
    struct map_step *steps;
    int step_count;
    int slot_count;
    int lane_size;
    /* For each element, in the units of estimate.h. */
    double work;
};

enum {
    /* Bounds the bookkeeping that a run keeps in the workspace for each of these. */
    MAP_BYTES_FOR_STREAM = 128,
    MAP_BYTES_FOR_RESULT = 128,
    MAP_BYTES_FOR_STEP = 32,
};

/* The results are elementwise nodes of one shape, in the order of their index. */
const struct map_program *map_program_build(struct compiler *compiler, struct node *const *results,
                                            int count);

void map_program_estimate(struct estimate *estimate, const struct map_program *program,
                          const struct box *box);
