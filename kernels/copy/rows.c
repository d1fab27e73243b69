/* Rows that are contiguous in the destination, and come from one evenly spaced run each. */
#include "kernels/copy/loops.h"
#include "kernels/copy/moves.h"

#include <stdlib.h>

enum {
    /* From here on, memcpy() makes up for the call. */
    MEMCPY_BYTES = 512,
    /* Hardware prefetches rows that are longer than this, or whose gaps are no longer. */
    FOLLOWED_ROW_BYTES = 8192,
    FOLLOWED_GAP_BYTES = 256,
    ROWS_AHEAD = 4,
    MOST_DOUBLED_BYTES = 256,
    MOST_TOGETHER = 4,
    LINE_VECTORS = CACHE_LINE / VECTOR_BYTES,
};

/* The vector that is `at` bytes into a row whose cells are `step` cells apart in the source. */
SIMD_INLINE vu8 load_stepped(const char *from, ptrdiff_t at, int step, int size)
{
    if (step == 1)
        return vu8_load(from + at);
    if (step == -1)
        return vu8_reverse(vu8_load(from - at - VECTOR_BYTES + size), size);
    vu8 ways[4];
    vu8_load_separated(from + at * step, step, size, ways);
    return ways[0];
}

SIMD_INLINE vu8 row_vector(const char *from, ptrdiff_t at, int step, int size)
{
    return step == 0 ? splat_cell(from, size) : load_stepped(from, at, step, size);
}

/* Which piece to write at the turn for `next`. A mirrored row is written from its end. */
SIMD_INLINE ptrdiff_t reading_forwards(ptrdiff_t next, ptrdiff_t piece, ptrdiff_t start,
                                       ptrdiff_t end, int step)
{
    return step < 0 ? start + end - piece - next : next;
}

/* A line's worth of a row, from `at`. */
SIMD_INLINE void load_line(vu8 line[], const char *from, ptrdiff_t at, int step, int size)
{
    UNROLLED
    for (int i = 0; i < LINE_VECTORS; i++)
        line[i] = row_vector(from, at + i * VECTOR_BYTES, step, size);
}

/* The parts of cache lines at the ends of a row that is to be streamed. */
SIMD_INLINE void prefetch_ends(const char *row, ptrdiff_t bytes)
{
    if ((uintptr_t)row % CACHE_LINE != 0)
        __builtin_prefetch(row, 1);
    if ((uintptr_t)(row + bytes) % CACHE_LINE != 0)
        __builtin_prefetch(row + bytes, 1);
}

/*
 * For several cache lines, with no cell across two. Plain stores write the parts of lines at the
 * ends and no more: a line that is written in both ways costs as much as dozens.
 */
SIMD_INLINE void stream_row(char *to, const char *from, ptrdiff_t bytes, ptrdiff_t ahead, int step,
                            int size)
{
    ptrdiff_t head = (ptrdiff_t)(-(uintptr_t)to % CACHE_LINE);
    ptrdiff_t tail = (bytes - head) % CACHE_LINE;
    vu8 line[LINE_VECTORS];
    vu8 edge[LINE_VECTORS];
    if (tail > 0)
        __builtin_prefetch(to + bytes - 1, 1);
    for (ptrdiff_t next = head; next < bytes - tail; next += CACHE_LINE) {
        ptrdiff_t at = reading_forwards(next, CACHE_LINE, head, bytes - tail, step);
        prefetch_run(from + at * step + ahead, abs(step) * CACHE_LINE);
        load_line(line, from, at, step, size);
        UNROLLED
        for (int i = 0; i < LINE_VECTORS; i++)
            vu8_store_streaming(to + at + i * VECTOR_BYTES, line[i]);
    }
    if (head > 0) {
        load_line(edge, from, 0, step, size);
        memcpy(to, edge, (size_t)head);
    }
    if (tail > 0) {
        load_line(edge, from, bytes - CACHE_LINE, step, size);
        memcpy(to + bytes - tail, (const char *)edge + CACHE_LINE - tail, (size_t)tail);
    }
}

/* From `at` to the end of a row of at least a vector. */
SIMD_INLINE void finish_row(char *to, const char *from, ptrdiff_t at, ptrdiff_t bytes, int step,
                            int size)
{
    ptrdiff_t last = bytes - VECTOR_BYTES;
    for (; at < last; at += VECTOR_BYTES)
        vu8_store(to + at, row_vector(from, at, step, size));
    vu8_store(to + last, row_vector(from, last, step, size));
}

/* All its vectors but the first and the last are aligned, if whole cells can be. */
SIMD_INLINE void write_long_row(char *to, const char *from, ptrdiff_t bytes, ptrdiff_t ahead,
                                int step, int size)
{
    vu8 first = row_vector(from, 0, step, size);
    vu8_store(to, first);
    ptrdiff_t start = VECTOR_BYTES - (ptrdiff_t)((uintptr_t)to % VECTOR_BYTES) / size * size;
    /* Loads go ahead of the stores, so that an in-order core need not wait for each. */
    const int together = step > 1 ? 2 : MOST_TOGETHER;
    const int piece = together * VECTOR_BYTES;
    ptrdiff_t end = start + ((bytes - start) & -piece);
    for (ptrdiff_t next = start; next < end; next += piece) {
        ptrdiff_t at = reading_forwards(next, piece, start, end, step);
        vu8 v[MOST_TOGETHER];
        prefetch_run(from + at * step + ahead, abs(step) * piece);
        UNROLLED
        for (int i = 0; i < together; i++)
            v[i] = step == 0 ? first : load_stepped(from, at + i * VECTOR_BYTES, step, size);
        UNROLLED
        for (int i = 0; i < together; i++)
            vu8_store(to + at + i * VECTOR_BYTES, v[i]);
    }
    finish_row(to, from, end, bytes, step, size);
}

/* A vector reads on to just before the next cell, so the last goes by itself. Returns the rest. */
SIMD_INLINE ptrdiff_t move_last_cell(char *to, const char *from, ptrdiff_t bytes, int step,
                                     int size)
{
    if (step <= 1)
        return bytes;
    bytes -= size;
    memcpy(to + bytes, from + bytes * step, (size_t)size);
    return bytes;
}

SIMD_INLINE void copy_short_rows(char *to, const char *from, struct axis rows, ptrdiff_t bytes,
                                 int step, int size)
{
    for (; rows.count > 0; rows.count--, to += rows.to, from += rows.from) {
        if (step == 0 && bytes < VECTOR_BYTES)
            vu8_store_partial(to, splat_cell(from, size), (size_t)bytes);
        else if (step == 1 && bytes < VECTOR_BYTES)
            memcpy(to, from, (size_t)bytes);
        else
            finish_row(to, from, 0, move_last_cell(to, from, bytes, step, size), step, size);
    }
}

/* How many rows ahead to prefetch, if any. */
SIMD_INLINE ptrdiff_t count_rows_ahead(struct axis rows, ptrdiff_t read_bytes)
{
    ptrdiff_t gap = rows.from - read_bytes;
    if (read_bytes > FOLLOWED_ROW_BYTES || (gap >= 0 && gap <= FOLLOWED_GAP_BYTES))
        return 0;
    return read_bytes > PREFETCH_BYTES / 2 ? 1 : ROWS_AHEAD;
}

SIMD_INLINE void copy_long_rows(char *to, const char *from, struct axis rows, ptrdiff_t row_bytes,
                                bool streams, int step, int size)
{
    const ptrdiff_t rows_ahead = count_rows_ahead(rows, row_bytes * abs(step));
    for (; rows.count > 0; rows.count--, to += rows.to, from += rows.from) {
        ptrdiff_t bytes = move_last_cell(to, from, row_bytes, step, size);
        ptrdiff_t later_row = rows_ahead < rows.count ? rows_ahead * rows.from : 0;
        if (SIMD_STREAMS && streams && (uintptr_t)to % (unsigned)size == 0) {
            if (rows.count > ROWS_AHEAD)
                prefetch_ends(to + ROWS_AHEAD * rows.to, row_bytes);
            stream_row(to, from, bytes, later_row ? later_row : STREAM_AHEAD_BYTES * abs(step),
                       step, size);
        } else if (step == 1 && bytes >= MEMCPY_BYTES && !later_row) {
            memcpy(to, from, (size_t)bytes);
        } else {
            write_long_row(to, from, bytes, later_row ? later_row : PREFETCH_BYTES, step, size);
        }
    }
}

SIMD_INLINE bool copy_stepped_rows(struct copy *copy, int step, int size)
{
    const struct axis rows = copy->axes[ROWS];
    ptrdiff_t bytes = copy->axes[COLUMNS].count * copy->size;
    if (step != 0 && step != 1 && bytes < VECTOR_BYTES + (step > 1 ? size : 0))
        return false;
    do {
        if (bytes < LONG_ROW_BYTES)
            copy_short_rows(copy->to, copy->from, rows, bytes, step, size);
        else
            copy_long_rows(copy->to, copy->from, rows, bytes, copy->streams, step, size);
    } while (copy_advance(copy, ROWS + 1));
    return true;
}

SIMD_INLINE bool copy_sized_rows(struct copy *copy, int size)
{
    ptrdiff_t step = copy->axes[COLUMNS].from;
    if (step == 0)
        return copy_stepped_rows(copy, 0, size);
    if (step == -size)
        return copy_stepped_rows(copy, -1, size);
    if (step == 2 * size)
        return copy_stepped_rows(copy, 2, size);
    if (step == 3 * size)
        return copy_stepped_rows(copy, 3, size);
    return step == 4 * size && copy_stepped_rows(copy, 4, size);
}

bool ISA_SYMBOL(copy_rows)(struct copy *copy)
{
    if (copy->axes[COLUMNS].to != copy->size)
        return false;
    if (copy->axes[COLUMNS].from == copy->size)
        return copy_stepped_rows(copy, 1, 1);
    if (copy->size == 1)
        return copy_sized_rows(copy, 1);
    if (copy->size == 2)
        return copy_sized_rows(copy, 2);
    return copy->size == 4 && copy_sized_rows(copy, 4);
}

/* One short row, again and again without gaps: each copy doubles what is there. */
bool ISA_SYMBOL(copy_repeated_row)(struct copy *copy)
{
    const struct axis columns = copy->axes[COLUMNS];
    const struct axis rows = copy->axes[ROWS];
    ptrdiff_t row_bytes = columns.count * copy->size;
    if (rows.from != 0 || columns.to != copy->size || columns.from != copy->size ||
        rows.to != row_bytes || row_bytes > MOST_DOUBLED_BYTES)
        return false;
    ptrdiff_t total = row_bytes * rows.count;
    if (total <= MOST_DOUBLED_BYTES)
        return false;
    do {
        memcpy(copy->to, copy->from, (size_t)row_bytes);
        for (ptrdiff_t done = row_bytes; done < total; done *= 2)
            memcpy(copy->to + done, copy->to, (size_t)(done < total - done ? done : total - done));
    } while (copy_advance(copy, ROWS + 1));
    return true;
}
