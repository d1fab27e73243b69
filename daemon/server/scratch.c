#include "daemon/server/scratch.h"

#include "daemon/exec/engine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    /* malloc() reuses blocks up to this size well enough. */
    HEAP_BYTES = 96 * 1024,
};

static struct scratch_block take_kept(struct scratch_store *store, int index)
{
    struct scratch_block block = store->kept[index];
    store->kept_count--;
    if (index < store->stale_count)
        store->stale_count--;
    memmove(&store->kept[index], &store->kept[index + 1],
            (size_t)(store->kept_count - index) * sizeof block);
    return block;
}

static void drop_oldest(struct scratch_store *store)
{
    struct scratch_block block = take_kept(store, 0);
    store->mapped_bytes -= block.size;
    reaper_unmap(store->reaper, block.address, block.size, NULL);
}

static struct scratch_block large_block(struct scratch_store *store, size_t size, uint64_t limit)
{
    /* The latest is the likeliest to be in a cache. A loose fit would hold memory uncharged. */
    for (int index = store->kept_count - 1; index >= 0; index--) {
        if (store->kept[index].size >= size && store->kept[index].size - size <= size / 8)
            return take_kept(store, index);
    }
    while (store->kept_count > 0 && store->mapped_bytes + size > limit)
        drop_oldest(store);
    void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED)
        return (struct scratch_block){0};
    madvise(address, size, MADV_DONTDUMP);
    store->mapped_bytes += size;
    return (struct scratch_block){address, size};
}

bool scratch_reserve(struct scratch *scratch, struct scratch_store *store, struct account *account,
                     uint64_t bytes, struct td_error *error)
{
    if (bytes > 0 && !charge_take(&scratch->charge, account, QUOTA_SCRATCH_BYTES, bytes, error))
        return false;

    size_t size = (size_t)bytes;
    uint64_t limit = account->limits->quotas[QUOTA_SCRATCH_BYTES][SCOPE_TOTAL];
    scratch->store = store;
    /* Aligned by hand, because aligned_alloc() bypasses malloc's quick lists. */
    scratch->block = size <= HEAP_BYTES
                         ? (struct scratch_block){malloc(size + ENGINE_ALIGNMENT - 1), size}
                         : large_block(store, size, limit);
    char *address = scratch->block.address;
    if (!address) {
        scratch_release(scratch);
        return td_fail(error, TD_LIMIT, "out of memory for %" PRIu64 " bytes of scratch", bytes);
    }
    scratch->memory = address + -(uintptr_t)address % ENGINE_ALIGNMENT;
    return true;
}

void scratch_release(struct scratch *scratch)
{
    struct scratch_store *store = scratch->store;
    if (scratch->block.size <= HEAP_BYTES) {
        free(scratch->block.address);
    } else {
        if (store->kept_count == SCRATCH_KEPT_BLOCKS)
            drop_oldest(store);
        store->kept[store->kept_count++] = scratch->block;
    }
    charge_refund(&scratch->charge);
    *scratch = (struct scratch){0};
}

void scratch_age(struct scratch_store *store)
{
    while (store->stale_count > 0)
        drop_oldest(store);
    store->stale_count = store->kept_count;
}
