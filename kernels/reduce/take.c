/*
 * Look-ups. A client can rewrite its indices at any moment, so each is loaded once, in a vector,
 * and clamped there before anything depends on it. A byte needs neither care if the table has 256
 * entries, since no value of it leaves the table.
 *
 * A small table of short entries is split into one table for each byte of an entry, and looked up
 * by shuffles. Any other is read entry by entry, which no gather instruction does much faster.
 */
#include "kernels/copy/moves.h"
#include "kernels/reduce/parts.h"
#include "kernels/simd/lookup.h"

enum {
    MOST_SHUFFLED_ENTRY_BYTES = 4,
    BYTE_TABLE_ENTRIES = UINT8_MAX + 1,
    /* Vectors that share each piece of a table, and hide the latency of its shuffle. */
    SHUFFLED_VECTORS = 4,
    SHUFFLED_INDICES = SHUFFLED_VECTORS * LANES_8,
    BATCH_INDICES = 512,
    CLAMPED_VECTORS = 4,
    /* Entries that are all loaded before any is stored, so that an in-order core need not wait. */
    GROUPED_ENTRIES = 8,
};

typedef uint8_t byte_table[BYTE_TABLE_ENTRIES];

SIMD_INLINE void shuffle_block(char *to, const char *indices, byte_table *tables, int entries,
                               int entry_bytes)
{
    vu8 index[SHUFFLED_VECTORS];
    vu8 found[SHUFFLED_VECTORS][MOST_SHUFFLED_ENTRY_BYTES] = {0};
    UNROLLED
    for (int i = 0; i < SHUFFLED_VECTORS; i++)
        index[i] = vu8_min(vu8_load(indices + i * LANES_8), vu8_splat((uint8_t)(entries - 1)));
    UNROLLED
    for (int byte = 0; byte < entry_bytes; byte++) {
        UNROLLED
        for (int piece = 0; piece < LOOKUP_MOST_PIECES / entry_bytes; piece++) {
            int first = piece * LOOKUP_PIECE_BYTES;
            if (first >= entries || first >= BYTE_TABLE_ENTRIES)
                break;
            UNROLLED
            for (int i = 0; i < SHUFFLED_VECTORS; i++)
                found[i][byte] = vu8_lookup_piece(found[i][byte], tables[byte], first, index[i]);
        }
    }
    UNROLLED
    for (int i = 0; i < SHUFFLED_VECTORS; i++) {
        if (entry_bytes == 1)
            vu8_store(to + i * VECTOR_BYTES, found[i][0]);
        else
            vu8_store_interleaved(to + i * entry_bytes * VECTOR_BYTES, entry_bytes, 1, found[i]);
    }
}

/* Needs a whole block of indices: the last block overlaps the one before. */
SIMD_INLINE void take_by_shuffles(struct take_job job, int entry_bytes)
{
    _Alignas(VECTOR_BYTES) byte_table tables[MOST_SHUFFLED_ENTRY_BYTES] = {0};
    int entries = job.entries < BYTE_TABLE_ENTRIES ? (int)job.entries : BYTE_TABLE_ENTRIES;
    for (int entry = 0; entry < entries; entry++) {
        UNROLLED
        for (int byte = 0; byte < entry_bytes; byte++)
            tables[byte][entry] = (uint8_t)job.table[entry * job.entry_pitch + byte];
    }
    ptrdiff_t last = job.count - SHUFFLED_INDICES;
    for (ptrdiff_t next = 0; next < job.count; next += SHUFFLED_INDICES) {
        ptrdiff_t at = next < last ? next : last;
        shuffle_block(job.to + at * entry_bytes, job.indices + at, tables, entries, entry_bytes);
    }
}

/* Entries of 1, 2 or 4 bytes. */
SIMD_INLINE void copy_words(const struct take_job job, const int32_t *indices, ptrdiff_t count,
                            size_t size)
{
    ptrdiff_t done = 0;
    for (; done + GROUPED_ENTRIES <= count; done += GROUPED_ENTRIES) {
        uint32_t words[GROUPED_ENTRIES] = {0};
        UNROLLED
        for (int i = 0; i < GROUPED_ENTRIES; i++)
            memcpy(&words[i], job.table + indices[done + i] * job.entry_pitch, size);
        UNROLLED
        for (int i = 0; i < GROUPED_ENTRIES; i++)
            memcpy(job.to + (done + i) * size, &words[i], size);
    }
    for (; done < count; done++)
        memcpy(job.to + done * size, job.table + indices[done] * job.entry_pitch, size);
}

/* The same, but one index at a time, through all the tables. */
SIMD_INLINE void copy_words_down(const struct take_job job, const int32_t *indices, ptrdiff_t count,
                                 size_t size)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        const char *from = job.table + indices[i] * job.entry_pitch;
        char *to = job.to + i * size;
#pragma GCC unroll 4
        for (ptrdiff_t table = 0; table < job.tables; table++)
            memcpy(to + table * job.to_pitch, from + table * job.table_pitch, size);
    }
}

/* Entries of more than half of `width` bytes, and no more than all. 0 is for any size. */
SIMD_INLINE void move_entries(const struct take_job job, const int32_t *indices, ptrdiff_t count,
                              int width)
{
    if (width == 0) {
        for (ptrdiff_t i = 0; i < count; i++) {
            memcpy(job.to + i * job.entry_bytes, job.table + indices[i] * job.entry_pitch,
                   (size_t)job.entry_bytes);
        }
    } else if (job.entry_bytes == width && width <= 4) {
        copy_words(job, indices, count, (size_t)width);
    } else if (job.entry_bytes == width) {
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < count; i++)
            move_bytes(job.to + i * width, job.table + indices[i] * job.entry_pitch, width);
    } else if (width > 2) {
#pragma GCC unroll 2
        for (ptrdiff_t i = 0; i < count; i++) {
            move_ends(job.to + i * job.entry_bytes, job.table + indices[i] * job.entry_pitch,
                      job.entry_bytes, width);
        }
    }
}

/* How many indices at the end repeat the last, as those that flatnonzero() has no use for do. */
static ptrdiff_t count_repeats(const int32_t *indices, ptrdiff_t count)
{
    vi32 last = vi32_splat(indices[count - 1]);
    ptrdiff_t end = count;
    while (end >= LANES_32 &&
           !mask32_any((mask32)~vi32_equal((vi32)vu8_load(indices + end - LANES_32), last)))
        end -= LANES_32;
    return count - end;
}

/* Writes one entry of 1, 2 or 4 bytes over `bytes`, which fill a vector at least. */
SIMD_INLINE void repeat_word(char *to, const char *entry, ptrdiff_t bytes, int size)
{
    vu8 repeated = splat_cell(entry, size);
    for (ptrdiff_t at = 0; at < bytes - VECTOR_BYTES; at += VECTOR_BYTES)
        vu8_store(to + at, repeated);
    vu8_store(to + bytes - VECTOR_BYTES, repeated);
}

SIMD_INLINE void move_tables(struct take_job job, const int32_t *indices, ptrdiff_t count,
                             int width)
{
    bool has_words = width <= 4 && job.entry_bytes == width;
    ptrdiff_t repeats = has_words ? count_repeats(indices, count) : 0;
    if (repeats * width < VECTOR_BYTES)
        repeats = 0;
    bool goes_down = has_words && job.tables > count - repeats;
    if (goes_down)
        copy_words_down(job, indices, count - repeats, (size_t)width);
    if (goes_down && repeats == 0)
        return;
    for (; job.tables > 0; job.tables--, job.table += job.table_pitch, job.to += job.to_pitch) {
        if (!goes_down)
            move_entries(job, indices, count - repeats, width);
        if (repeats > 0) {
            repeat_word(job.to + (count - repeats) * width,
                        job.table + indices[count - 1] * job.entry_pitch, repeats * width, width);
        }
    }
}

static void copy_entries(const struct take_job *job, const int32_t *indices, ptrdiff_t count)
{
    switch (job->entry_bytes <= MOST_MOVED_BYTES ? width_of(job->entry_bytes) : 0) {
    case 1:
        move_tables(*job, indices, count, 1);
        break;
    case 2:
        move_tables(*job, indices, count, 2);
        break;
    case 4:
        move_tables(*job, indices, count, 4);
        break;
    case 8:
        move_tables(*job, indices, count, 8);
        break;
    case 16:
        move_tables(*job, indices, count, 16);
        break;
    case 32:
        move_tables(*job, indices, count, 32);
        break;
    case 64:
        move_tables(*job, indices, count, 64);
        break;
    default:
        move_tables(*job, indices, count, 0);
        break;
    }
}

SIMD_INLINE void clamp_vectors(int32_t *to, const char *indices, int vectors, int index_size,
                               vi32 last)
{
    vi32 index[CLAMPED_VECTORS];
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        const char *from = indices + i * LANES_32 * index_size;
        index[i] = index_size == 1 ? vi32_load_u8(from) : (vi32)vu8_load(from);
    }
    /* Some sets compare and then select: both must see the same load. */
    __asm__("" ::: "memory");
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        vi32 raised = index_size == 1 ? index[i] : vi32_max(index[i], vi32_splat(0));
        vu8_store(to + i * LANES_32, (vu8)vi32_min(raised, last));
    }
}

SIMD_INLINE void take_by_loads(const struct take_job *job, int index_size)
{
    vi32 last = vi32_splat((int32_t)(job->entries - 1));
    _Alignas(VECTOR_BYTES) int32_t clamped[BATCH_INDICES];
    for (ptrdiff_t done = 0; done < job->count; done += BATCH_INDICES) {
        ptrdiff_t count = job->count - done < BATCH_INDICES ? job->count - done : BATCH_INDICES;
        const char *indices = job->indices + done * index_size;
        ptrdiff_t i = 0;
        for (; i + CLAMPED_VECTORS * LANES_32 <= count; i += CLAMPED_VECTORS * LANES_32)
            clamp_vectors(clamped + i, indices + i * index_size, CLAMPED_VECTORS, index_size, last);
        for (; i < count; i += LANES_32) {
            ptrdiff_t lanes = count - i < LANES_32 ? count - i : LANES_32;
            vu8 rest = vu8_load_partial(indices + i * index_size, (size_t)lanes * index_size);
            clamp_vectors(clamped + i, (const char *)&rest, 1, index_size, last);
        }
        struct take_job batch = *job;
        batch.to += done * job->entry_bytes;
        copy_entries(&batch, clamped, count);
    }
}

/* A packed table with an entry for every byte, so that no index needs clamping. */
SIMD_INLINE void take_unclamped(const struct take_job job, size_t size)
{
    const uint8_t *indices = (const uint8_t *)job.indices;
    ptrdiff_t last = job.count - GROUPED_ENTRIES;
    for (ptrdiff_t next = 0; next < job.count; next += GROUPED_ENTRIES) {
        ptrdiff_t at = next < last ? next : last;
        uint32_t words[GROUPED_ENTRIES] = {0};
        UNROLLED
        for (int i = 0; i < GROUPED_ENTRIES; i++)
            memcpy(&words[i], job.table + indices[at + i] * size, size);
        UNROLLED
        for (int i = 0; i < GROUPED_ENTRIES; i++)
            memcpy(job.to + (at + i) * size, &words[i], size);
    }
}

static void take_bytes_by_loads(const struct take_job *job)
{
    bool is_whole = job->entries >= BYTE_TABLE_ENTRIES && job->entry_pitch == job->entry_bytes &&
                    job->tables == 1 && job->count >= GROUPED_ENTRIES;
    if (is_whole && job->entry_bytes == 1)
        take_unclamped(*job, 1);
    else if (is_whole && job->entry_bytes == 2)
        take_unclamped(*job, 2);
    else if (is_whole && job->entry_bytes == 4)
        take_unclamped(*job, 4);
    else
        take_by_loads(job, 1);
}

void ISA_SYMBOL(take_u8)(const struct take_job *job)
{
    ptrdiff_t pieces = (job->entries - 1) / LOOKUP_PIECE_BYTES + 1;
    if (job->tables > 1 || job->entry_bytes > MOST_SHUFFLED_ENTRY_BYTES ||
        job->count < SHUFFLED_INDICES || pieces > LOOKUP_MOST_PIECES / job->entry_bytes)
        take_bytes_by_loads(job);
    else if (job->entry_bytes == 1)
        take_by_shuffles(*job, 1);
    else if (job->entry_bytes == 2)
        take_by_shuffles(*job, 2);
    else if (job->entry_bytes == 3)
        take_by_shuffles(*job, 3);
    else
        take_by_shuffles(*job, 4);
}

void ISA_SYMBOL(take_i32)(const struct take_job *job)
{
    take_by_loads(job, 4);
}
