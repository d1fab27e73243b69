/* Reshapes that do more than add or drop axes of size 1. */
#pragma once

#include "daemon/compiler/build.h"

/* The strides that show the reshaped node in its input's memory. False if there are none. */
bool reshape_strides(const struct node *reshape, const int64_t *input_stride, int64_t *stride);

/* From a box's first element to its last, as row-major positions in the node. */
struct flat_range {
    int64_t first;
    int64_t count;
};

struct flat_range reshape_range(const struct node *reshape, const struct box *box);
