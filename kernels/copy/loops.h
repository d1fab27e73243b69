/*
 * The loops that a copy chooses from. Each looks at the strides once, and either does the whole
 * copy, or returns false and has changed nothing.
 *
 * The two sides share no byte, so a loop ends by moving its last vector back to overlap the one
 * before, and needs no tail. It never writes the gaps in the destination. It may read those in the
 * source, but must not store them even for a moment: in a workspace they can be another client's.
 *
 * Prefetches stay close to the two sides. One at a page that is not mapped walks the page tables,
 * and costs as much as copying a kilobyte.
 */
#pragma once

#include "kernels/simd/pieces.h"
#include "proto/layout.h"

enum {
    PREFETCH_BYTES = 2048,
    /* A shorter row is mostly the cache lines at its ends, and not worth aligning or streaming. */
    LONG_ROW_BYTES = 256,
};

/* Steps count bytes. */
struct axis {
    ptrdiff_t count;
    ptrdiff_t to;
    ptrdiff_t from;
};

/* The first two axes make a plane: the destination's densest, and if it differs, the source's. */
enum {
    COLUMNS,
    ROWS,
};

struct copy {
    char *to;
    const char *from;
    /* Nothing from here on may be read. */
    const char *source_end;
    /* Of a cell: an element, or a few that stay together, such as a pixel. */
    int size;
    /* At least 2, by the time that a loop sees it. */
    int rank;
    struct axis axes[TD_MAX_RANK];
    ptrdiff_t index[TD_MAX_RANK];
    /* Whether to write past the cache. */
    bool streams;
};

bool ISA_SYMBOL(copy_pixels)(struct copy *copy);
bool ISA_SYMBOL(copy_rows)(struct copy *copy);
bool ISA_SYMBOL(copy_repeated_row)(struct copy *copy);
bool ISA_SYMBOL(copy_transposed)(struct copy *copy);
bool ISA_SYMBOL(copy_shuffled)(struct copy *copy);
/* Takes any strides. */
void ISA_SYMBOL(copy_cells)(struct copy *copy);

/* Moves on along the axes from `first` outwards. False when they are all done. */
static inline bool copy_advance(struct copy *copy, int first)
{
    for (int i = first; i < copy->rank; i++) {
        const struct axis *axis = &copy->axes[i];
        if (++copy->index[i] < axis->count) {
            copy->to += axis->to;
            copy->from += axis->from;
            return true;
        }
        copy->index[i] = 0;
        copy->to -= (axis->count - 1) * axis->to;
        copy->from -= (axis->count - 1) * axis->from;
    }
    return false;
}

SIMD_INLINE bool is_lane_size(ptrdiff_t size)
{
    return size == 1 || size == 2 || size == 4;
}

/* The start of the piece after the one at `at`, or `count` if that was the last. */
SIMD_INLINE ptrdiff_t next_piece(ptrdiff_t at, ptrdiff_t piece, ptrdiff_t count)
{
    if (at + 2 * piece <= count)
        return at + piece;
    return at + piece < count ? count - piece : count;
}

/* For a loop that reads `bytes` at each turn, forwards or, if that is negative, backwards. */
SIMD_INLINE void prefetch_ahead(const char *from, int bytes)
{
    const int direction = bytes < 0 ? -1 : 1;
    UNROLLED
    for (int at = 0; at < bytes * direction; at += CACHE_LINE)
        __builtin_prefetch(from + (PREFETCH_BYTES + at) * direction);
}

SIMD_INLINE bool can_stream(const char *to, bool streams)
{
    return SIMD_STREAMS && streams && (uintptr_t)to % VECTOR_BYTES == 0;
}

SIMD_INLINE void put_vector(char *to, vu8 v, bool streams)
{
    if (can_stream(to, streams))
        vu8_store_streaming(to, v);
    else
        vu8_store(to, v);
}
