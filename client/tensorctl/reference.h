/* The self-test's cases: programs, and plain loops that say what they must give. */
#pragma once

#include "client/tensorctl/array.h"

/*
 * Inputs are named by a letter. x and y (f32 around 0, with special values), p (positive f32), i
 * and j (i32), q (i8) and u (u8) have one shape; c has a value for each channel; n is an NV12
 * frame.
 */
struct samples {
    struct array by_letter['z' - 'a' + 1];
};

struct test_case {
    const char *program;
    const char *inputs;
    /* Either of the first two inputs' elements in one place, or of the result's index. */
    double (*elementwise)(double a, double b);
    double (*at_index)(const struct samples *samples, int64_t index);
    /* In units in the last place of an f32 result, or in levels. 0 is the nearest f32, exactly. */
    double tolerance;
};

extern const struct test_case test_cases[];
extern const size_t test_case_count;

void samples_init(struct samples *samples, tensord *td);
const struct array *sample_named(const struct samples *samples, char letter);
