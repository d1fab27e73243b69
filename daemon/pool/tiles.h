/*
 * The unclaimed tiles of one pass.
 *
 * Each thread is dealt a run of neighbours, the same one each time, so that a repeated job finds
 * its data in that thread's cache. A thread that has finished its own takes from the far end of
 * another's. Claiming takes no lock.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct tiles {
    /* One for each thread: the first unclaimed tile in the low half, and the end in the high. */
    _Atomic uint64_t *lanes;
    int lanes_in_use;
};

/* No thread may be claiming. */
void tiles_deal(struct tiles *tiles, uint32_t count, int threads);

bool tiles_claim(struct tiles *tiles, int thread, uint32_t *tile);
uint32_t tiles_unclaimed(const struct tiles *tiles);
void tiles_withdraw(struct tiles *tiles);
