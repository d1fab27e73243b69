/* Measures the transcendental stages against the C library's f64 functions. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/map/map.h"

#include <stdint.h>

enum {
    /* A whole number of blocks on every instruction set. */
    BATCH = 1024,
    UNARY_FUNCTIONS = 5,
};

struct function {
    const char *name;
    enum operation operation;
    /* In ULP, as docs/accuracy.md states it. */
    double bound;
};

extern const struct function unary_functions[UNARY_FUNCTIONS];
extern const struct function general_pow;
extern const struct function uniform_pow;

struct batch {
    float x[BATCH];
    /* The exponents, for pow. */
    float y[BATCH];
    double expected[BATCH];
};

struct worst_case {
    double ulp;
    float x;
    float y;
};

float float_from_bits(uint32_t bits);

/* Pairs whose powers span the range of floats. Many have x near 1 and a large y, the hardest. */
void batch_choose_powers(struct batch *batch, uint32_t seed);

/* Fills `expected`. */
void batch_solve(struct batch *batch, enum operation operation);

/* Runs `stage` on BATCH elements, between a load and a store. */
void run_stage(const struct kernels *kernels, stage_function stage, const float *x, const float *y,
               float *results);

/* Raises `worst` to the batch's largest error. A wrong sign or NaN is an infinite error. */
void batch_measure(const struct batch *batch, const struct kernels *kernels,
                   enum operation operation, struct worst_case *worst);
