/* A tensor of pieces that fill it without overlap: a concatenation, or a pad and its borders. */
#pragma once

#include "daemon/compiler/build.h"

/* A NODE_JOIN has one of these for each input: where its first element lies in the result. */
struct origin {
    int64_t position[TD_MAX_RANK];
};

/* Empty pieces are dropped, so both arrays may change. */
struct node *build_join(struct compiler *compiler, struct node **pieces, struct origin *origins,
                        int count, const struct td_shape *shape);

/* Whether the pieces are the channels of short pixels: each by itself, or three and a fourth. */
bool join_merges(const struct node *join);
