/* A take node has the inputs table [entries, width] and indices [count], and is [count, width]. */
#pragma once

#include "daemon/compiler/graph.h"

enum {
    TAKE_TABLE,
    TAKE_INDICES,
};

/*
 * Whether entries are fetched one by one, so that a computed table yields only those that are
 * used. If not, the whole table is fetched with its entries packed.
 */
bool take_fetches_entries(const struct node *node);

/* The most indices to fetch at once. */
int64_t take_strip_length(const struct node *node);
