#include "daemon/pool/tiles.h"

/* Relaxed order serves throughout: the pool's lock orders one pass's memory before the next's. */

static uint32_t first_of(uint64_t lane)
{
    return (uint32_t)lane;
}

static uint32_t end_of(uint64_t lane)
{
    return (uint32_t)(lane >> 32);
}

static uint64_t lane_of(uint32_t first, uint32_t end)
{
    return (uint64_t)end << 32 | first;
}

void tiles_deal(struct tiles *tiles, uint32_t count, int threads)
{
    uint32_t lanes = count < (uint32_t)threads ? count : (uint32_t)threads;
    uint32_t first = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint32_t end = first + count / lanes + (lane < count % lanes);
        atomic_store_explicit(&tiles->lanes[lane], lane_of(first, end), memory_order_relaxed);
        first = end;
    }
    tiles->lanes_in_use = (int)lanes;
}

static bool claim_from(_Atomic uint64_t *lane, bool is_own, uint32_t *tile)
{
    uint64_t before = atomic_load_explicit(lane, memory_order_relaxed);
    uint64_t after;
    do {
        uint32_t first = first_of(before);
        uint32_t end = end_of(before);
        if (first == end)
            return false;
        *tile = is_own ? first : end - 1;
        after = is_own ? lane_of(first + 1, end) : lane_of(first, end - 1);
    } while (!atomic_compare_exchange_weak_explicit(lane, &before, after, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

bool tiles_claim(struct tiles *tiles, int thread, uint32_t *tile)
{
    for (int step = 0; step < tiles->lanes_in_use; step++) {
        int lane = (thread + step) % tiles->lanes_in_use;
        if (claim_from(&tiles->lanes[lane], lane == thread, tile))
            return true;
    }
    return false;
}

uint32_t tiles_unclaimed(const struct tiles *tiles)
{
    uint32_t count = 0;
    for (int index = 0; index < tiles->lanes_in_use; index++) {
        uint64_t lane = atomic_load_explicit(&tiles->lanes[index], memory_order_relaxed);
        count += end_of(lane) - first_of(lane);
    }
    return count;
}

void tiles_withdraw(struct tiles *tiles)
{
    for (int lane = 0; lane < tiles->lanes_in_use; lane++)
        atomic_store_explicit(&tiles->lanes[lane], 0, memory_order_relaxed);
}
