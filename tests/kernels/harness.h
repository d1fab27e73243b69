/* Runs programs in process, on one instruction set, on tensors with a guard page at each end. */
#pragma once

#include "daemon/exec/engine.h"
#include "kernels/kernels.h"

/* A seeded generator: any value will do as the state. */
uint32_t random_next(uint64_t *random);
/* From `low` to `high`, both included. */
int64_t random_between(uint64_t *random, int64_t low, int64_t high);

enum tensor_strides {
    STRIDES_DENSE,
    /* Axes in any order, reversed at times, and with gaps. */
    STRIDES_RANDOM,
};

struct tensor {
    const char *name;
    struct view view;
    char *mapping;
    size_t mapping_bytes;
};

/* It touches a guard page at its start or its end, by chance. Every byte holds a known pattern. */
struct tensor tensor_new(uint64_t *random, const char *name, enum td_dtype dtype,
                         struct td_shape shape, enum tensor_strides strides);
void tensor_free(struct tensor *tensor);

/* Integers over the whole range, or floats around zero; with `special`, also NaN, -0 and such. */
void tensor_randomise(struct tensor *tensor, uint64_t *random, bool special);

/* Elements by row-major index. */
double tensor_get(const struct tensor *tensor, int64_t index);
void tensor_set(struct tensor *tensor, int64_t index, double number);

/* Equal, with the sign of zero, or both NaN. */
bool same_number(double a, double b);

/*
 * Runs a program that must succeed and must assign the output's name. Tiles run last to first, on
 * a workspace and scratch full of rubbish. Fails the test if a byte between the output's elements
 * changes.
 */
void run_program(const struct kernels *kernels, const char *program, const struct tensor *inputs,
                 int input_count, struct tensor *output);
