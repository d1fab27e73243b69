/*
 * Memory for a run's intermediate values and inline results.
 *
 * Fresh pages cost more to fault in than most kernels take to fill them, so large blocks are kept
 * for the next run, whoever sends it, until they have lain unused for a while. The blocks kept and
 * the blocks in use together stay within the total quota.
 */
#pragma once

#include "daemon/server/reaper.h"

enum {
    SCRATCH_KEPT_BLOCKS = 16,
};

struct scratch_block {
    void *address;
    size_t size;
};

struct scratch_store {
    struct reaper *reaper;
    /* Oldest first. The first `stale_count` were here at the last scratch_age(). */
    struct scratch_block kept[SCRATCH_KEPT_BLOCKS];
    int kept_count;
    int stale_count;
    uint64_t mapped_bytes;
};

/* Zeroed, it holds nothing. */
struct scratch {
    struct scratch_store *store;
    struct scratch_block block;
    void *memory;
    struct charge charge;
};

bool scratch_reserve(struct scratch *scratch, struct scratch_store *store, struct account *account,
                     uint64_t bytes, struct td_error *error);
void scratch_release(struct scratch *scratch);

/* Drops the blocks that nobody has used since the previous call. */
void scratch_age(struct scratch_store *store);
