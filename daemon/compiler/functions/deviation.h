/* Recognises the terms of a variance or a kurtosis, which a kernel can sum as it makes them. */
#pragma once

#include "daemon/compiler/build.h"

struct deviation {
    /* In its own dtype. */
    struct node *x;
    struct node *centres;
    /* Of REDUCE_DEVIATIONS: 0 for squares, and 1 for their squares. */
    int plane;
};

/* Whether `terms` is `(x - c) ** 2` or its square, for a `c` that broadcasts to `centres_shape`. */
bool deviation_find(struct compiler *compiler, struct node *terms,
                    const struct td_shape *centres_shape, struct deviation *deviation);
