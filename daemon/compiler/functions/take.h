/*
 * A take node has the inputs table [outer, entries, width] and indices [count], and is
 * [outer, count, width].
 */
#pragma once

#include "daemon/compiler/graph.h"

enum {
    TAKE_TABLE,
    TAKE_INDICES,
};

enum {
    TAKE_OUTER,
    TAKE_ENTRY,
    TAKE_WIDTH,
};

/* The box of the table that has every entry for a box of the result. */
struct box take_entries_box(const struct node *node, const struct box *box);

/*
 * Whether entries are fetched one by one, so that a computed table yields only those that are
 * used. If not, the whole table is fetched with its entries packed.
 */
bool take_fetches_entries(const struct node *node);

/* The most indices to fetch at once. */
int64_t take_strip_length(const struct node *node);
