/* A tensor that tensorctl holds. */
#pragma once

#include "proto/layout.h"

#include <tensord.h>

struct array {
    /* For a bare number or list, the dtype means nothing and `data` is doubles on the heap. */
    struct td_layout layout;
    bool is_bare;
    /* Element [0, 0, ...], in shared memory. NULL if only the shape is wanted. */
    void *data;
};

/* A row-major array of zeros. `origin` names it in a message. Without `td`, it gets no memory. */
struct array array_new(tensord *td, enum td_dtype dtype, const struct td_shape *shape,
                       const char *origin);

/* The result borrows the array's strides. */
tensord_tensor array_describe(const struct array *array, const char *name);

/* Of a row-major array. */
double array_element(const struct array *array, int64_t index);

/* Fills a row-major array with any integers, or floats in (0, 1]. A seed gives one sequence. */
void array_randomise(const struct array *array, uint64_t seed);

/* The fewest significant digits that read back as `value`. */
int float_digits(float value);

/* The number that those digits spell: 0.1, not 0.10000000149. */
double float_as_written(float value);
