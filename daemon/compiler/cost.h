/* The planner's side of estimate.h: the cost of one tile of a pass. */
#pragma once

#include "daemon/compiler/compiler.h"

struct cost {
    double average_work;
    double worst_work;
    double workspace;
    /* The part of the workspace that one operator writes and the next reads. */
    double strips;
    /* Read from and written to tensors in memory, on average. */
    double memory_bytes;
};

struct cost cost_of_tile(struct compiler *compiler, const struct pass *pass,
                         const struct box *tile);

/*
 * Marks as stored the nodes that the pass's tiles would compute again and again, where a pass of
 * their own is cheaper. False if there is none.
 */
bool cost_store_repeated_nodes(struct compiler *compiler, const struct pass *pass);
