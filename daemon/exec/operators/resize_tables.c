#include "daemon/exec/operators/resize_tables.h"

#include "daemon/compiler/functions/resize.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    KEPT_TABLES = 16,
    KEPT_BYTES = 256 * 1024,
    RESERVED_STORES = 4,
    RETRY_MICROSECONDS = 1000,
};

struct entry {
    const struct image_kernels *kernels;
    struct resize_chunk chunk;
    struct resize_tables tables;
};

/* When it is full, it is emptied. */
struct store {
    struct entry entries[KEPT_TABLES];
    int count;
    size_t used;
    alignas(64) char memory[KEPT_BYTES];
};

/*
 * A thread gets its store at its first resize, and keeps it. A tile cannot fail, so a gateway's few
 * threads have theirs set aside, which costs nothing until it is touched, and others wait for one.
 */
static struct store *new_store(void)
{
    static struct store reserved[RESERVED_STORES];
    static atomic_uint taken;
    unsigned index = atomic_fetch_add(&taken, 1);
    if (index < RESERVED_STORES)
        return &reserved[index];
    for (;;) {
        struct store *store =
            mmap(NULL, sizeof *store, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (store != MAP_FAILED)
            return store;
        usleep(RETRY_MICROSECONDS);
    }
}

/* For each result element, at most: two gathered elements, one blended, and three weights. */
#define ELEMENT_BYTES(precision) (2 * (4 + 4) + ((precision) + 4) + 3 * (precision))
_Static_assert(RESIZE_CHUNK_ELEMENTS *ELEMENT_BYTES(IMAGE_DOUBLE) <= KEPT_BYTES,
               "one chunk's tables must fit");

void resize_list_taps(const struct resize_chunk *chunk, struct image_taps *taps)
{
    struct image_walk walk = image_walk_from(&chunk->axis, chunk->start);
    for (struct image_taps *end = taps + chunk->count; taps < end; taps++, image_walk_on(&walk))
        *taps = image_walk_taps(&walk);
}

/* One entry in the making. */
struct maker {
    struct store *store;
    const struct image_kernels *kernels;
    const struct resize_chunk *chunk;
    int32_t *offsets;
    const struct image_taps *taps;
};

static void plan(const struct maker *maker, struct image_gather *gather)
{
    struct store *store = maker->store;
    size_t bytes = maker->kernels->plan_gather(gather, maker->offsets, store->memory + store->used);
    store->used += image_padded(bytes);
}

/*
 * Plans the gather of each result column's first tap, or last. Every `1 << shift` source columns
 * share a run of the source, and runs are `step` bytes apart.
 */
static void plan_tap(const struct maker *maker, struct image_gather *gather, int tap, int run,
                     int shift, int step)
{
    const struct resize_chunk *chunk = maker->chunk;
    int32_t *offset = maker->offsets;
    for (int i = 0; i < chunk->count; i++) {
        const struct image_taps *taps = &maker->taps[i];
        int32_t column = (int32_t)(taps->first - maker->taps->first) + tap * (taps->count - 1);
        int32_t start = ((column + chunk->skip) >> shift) * step;
        for (int element = 0; element < run; element++)
            *offset++ = start + element * chunk->element_size;
    }
    *gather = (struct image_gather){
        .size = chunk->element_size,
        .count = chunk->count * run,
        .run = run,
        .source_bytes = offset[-1] + chunk->element_size,
    };
    plan(maker, gather);
}

static void plan_gathers(const struct maker *maker, struct resize_tables *tables)
{
    const struct resize_chunk *chunk = maker->chunk;
    for (int tap = 0; tap < chunk->axis.taps; tap++) {
        if (chunk->luma_step) {
            plan_tap(maker, &tables->gather[tap], tap, 1, 0, chunk->luma_step);
            plan_tap(maker, &tables->chroma[tap], tap, 1, 1, chunk->chroma_step);
        } else {
            plan_tap(maker, &tables->gather[tap], tap, chunk->channels, 0,
                     chunk->channels * chunk->element_size);
        }
    }
}

/* Gives each channel of each column the weight of one of its taps. */
static inline void fill_weights(const struct maker *maker, void *weights, int tap,
                                enum image_precision precision, int channels)
{
    const struct image_taps *taps = maker->taps;
    int count = maker->chunk->count;
    for (int column = 0; column < count; column++) {
        double weight = image_taps_weight(&taps[column], tap);
        for (int i = column * channels; i < (column + 1) * channels; i++) {
            if (precision == IMAGE_FIXED)
                ((int16_t *)weights)[i] = image_fixed_weight(weight);
            else if (precision == IMAGE_FLOAT)
                ((float *)weights)[i] = (float)weight;
            else
                ((double *)weights)[i] = weight;
        }
    }
}

static const void *make_weights(const struct maker *maker, int tap)
{
    const struct resize_chunk *chunk = maker->chunk;
    size_t bytes = image_padded((size_t)chunk->count * chunk->channels) * chunk->precision;
    void *weights = memset(maker->store->memory + maker->store->used, 0, bytes);
    maker->store->used += bytes;
    /* A long signal has one row, and spends most of its time here. */
    if (chunk->channels == 1 && chunk->precision == IMAGE_FLOAT)
        fill_weights(maker, weights, tap, IMAGE_FLOAT, 1);
    else
        fill_weights(maker, weights, tap, chunk->precision, chunk->channels);
    return weights;
}

static void list_offsets(const struct maker *maker)
{
    const struct resize_chunk chunk = *maker->chunk;
    const struct image_taps *taps = maker->taps;
    const int64_t first = taps[0].first;
    for (int channel = 0; channel < chunk.channels; channel++) {
        int32_t *offset = maker->offsets + channel;
        for (int i = 0; i < chunk.count; i++, offset += chunk.channels) {
            int32_t column = chunk.gathers_columns ? i : (int32_t)(taps[i].first - first);
            *offset = (column * chunk.channels + channel) * chunk.precision;
        }
    }
}

static void plan_columns(const struct maker *maker, struct image_columns *columns)
{
    const struct resize_chunk *chunk = maker->chunk;
    int tap_count = (int)chunk->axis.taps;
    int pixel_bytes = chunk->channels * chunk->precision;
    const void *first = chunk->precision != IMAGE_FIXED ? make_weights(maker, 0) : NULL;
    const void *penultimate = tap_count > 2 ? make_weights(maker, tap_count - 2) : NULL;
    const void *last = tap_count > 1 ? make_weights(maker, tap_count - 1) : NULL;
    list_offsets(maker);
    *columns = (struct image_columns){
        /* The blended row is padded, so a window may start anywhere in it. */
        .gather = {.size = chunk->precision,
                   .count = chunk->count * chunk->channels,
                   .run = 1,
                   .source_bytes = INT32_MAX},
        .taps = tap_count,
        .tap_bytes = chunk->gathers_columns ? chunk->count * pixel_bytes : pixel_bytes,
        .first_weights = first,
        .penultimate_weights = penultimate,
        .last_weights = last,
        .body_weight = tap_count > 2 ? (double)chunk->axis.unit / (double)chunk->axis.length : 0,
    };
    plan(maker, &columns->gather);
}

const struct resize_tables *resize_tables_for(const struct image_kernels *kernels,
                                              const struct resize_chunk *chunk, void *room)
{
    static _Thread_local struct store *store;
    if (!store)
        store = new_store();
    for (int i = store->count - 1; i >= 0; i--) {
        struct entry *entry = &store->entries[i];
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the scale is never -0 or NaN. */
        if (entry->kernels == kernels && memcmp(&entry->chunk, chunk, sizeof *chunk) == 0)
            return &entry->tables;
    }

    size_t elements = image_padded((size_t)chunk->count * chunk->channels);
    if (store->count == KEPT_TABLES ||
        store->used + elements * ELEMENT_BYTES(chunk->precision) > KEPT_BYTES) {
        store->count = 0;
        store->used = 0;
    }
    struct entry *entry = &store->entries[store->count++];
    *entry = (struct entry){.kernels = kernels, .chunk = *chunk};

    struct image_taps *taps = room;
    resize_list_taps(chunk, taps);
    struct maker maker = {store, kernels, chunk, (int32_t *)(taps + chunk->count), taps};
    if (chunk->gathers_columns)
        plan_gathers(&maker, &entry->tables);
    if (chunk->precision)
        plan_columns(&maker, &entry->tables.columns);
    return &entry->tables;
}
