/*
 * Reduces down the columns of a matrix. Each lane has a column of its own, so the vector width
 * cannot change a result, and there is no horizontal step.
 *
 * Rows are read a group at a time, which a prefetcher can follow, and a stripe of columns at each
 * turn. A row's last stripe moves back to overlap the one before, so there is no tail.
 */
#pragma once

#include "kernels/reduce/reducer.h"

enum {
    GROUP_ROWS = GROUP_VECTORS,
    /* Two vectors halve what the loop itself costs, and no row is shorter than they are. */
    STRIPE_VECTORS = 2 * VECTOR_BYTES <= REDUCE_LEAST_ROW_BYTES ? 2 : 1,
    /* Columns are taken in bands, whose partial results stay in the cache. */
    LEAST_BAND_VECTORS = 4096 / VECTOR_BYTES,
    /* Pairwise summation keeps one partial sum for each bit of a group's number. */
    STACK_DEPTH = 7,
    PREFETCH_BYTES = 2048,
};

_Static_assert(GROUP_ROWS << STACK_DEPTH >= REDUCE_MOST_ROWS_PER_BYTE * sizeof(float),
               "the stack is too shallow");

/* The `part`th vector of 32-bit lanes that the lanes of v widen to. */
SIMD_INLINE vi32 widen(vu8 v, enum td_dtype dtype, int part)
{
    return load_lanes((const char *)&v + part * LANES_32 * element_size(dtype), dtype);
}

SIMD_INLINE void store_pair(const struct reduce_job *job, ptrdiff_t at, vu8 first, vu8 second)
{
    if (job->to[0])
        vu8_store(job->to[0] + at, first);
    if (job->to[1])
        vu8_store(job->to[1] + at, second);
}

struct group_rows {
    const char *at[GROUP_ROWS];
};

/* The compiler would rather keep a register for each row all along, and has too few. */
SIMD_INLINE struct group_rows locate_rows(const char *first, ptrdiff_t pitch)
{
    struct group_rows rows;
    UNROLLED
    for (int row = 0; row < GROUP_ROWS; row++, first += pitch) {
        __asm__("" : "+r"(first));
        rows.at[row] = first;
    }
    return rows;
}

/* One vector of each of a group's rows, and what its elements deviate from. */
struct source {
    struct group_rows rows;
    ptrdiff_t offset;
    vu8 centre;
};

SIMD_INLINE struct partial load_row(struct reducer reducer, const struct reduce_job *job,
                                    struct source source, int row)
{
    const char *at = source.rows.at[row] + source.offset;
    struct partial input = {load_input(reducer, at), source.centre};
    if (reducer.reduction == REDUCE_MERGE_TOTALS || reducer.reduction == REDUCE_MERGE_RANKS)
        input.second = vu8_load(at + (job->from[1] - job->from[0]));
    return partial_start(reducer, job, input, row);
}

/* Rows `row` and `row + 1` of a group, as far as it has them. */
SIMD_INLINE struct partial reduce_two(struct reducer reducer, const struct reduce_job *job,
                                      struct source source, int row, ptrdiff_t rows)
{
    struct partial upper = load_row(reducer, job, source, row);
    if (rows <= row + 1)
        return upper;
    return partial_combine(reducer, upper, load_row(reducer, job, source, row + 1));
}

SIMD_INLINE struct partial reduce_four(struct reducer reducer, const struct reduce_job *job,
                                       struct source source, int row, ptrdiff_t rows)
{
    struct partial upper = reduce_two(reducer, job, source, row, rows);
    if (rows <= row + 2)
        return upper;
    return partial_combine(reducer, upper, reduce_two(reducer, job, source, row + 2, rows));
}

/* Some columns of one matrix. */
struct band {
    /* Where the matrix and its result are, in bytes. */
    ptrdiff_t from;
    ptrdiff_t to;
    /* The number of its first centre. */
    ptrdiff_t centres;
    /* The columns at which its first and its last stripe start. */
    ptrdiff_t first;
    ptrdiff_t last;
    ptrdiff_t vectors;
    /* Those before a stripe that moves back. */
    ptrdiff_t vectors_in_line;
    /* How many bytes ahead to prefetch. */
    ptrdiff_t ahead;
};

SIMD_INLINE int vector_columns(struct reducer reducer)
{
    return VECTOR_BYTES / element_size(reduction_lane_dtype(reducer.reduction, reducer.dtype));
}

SIMD_INLINE ptrdiff_t stripe_column(struct reducer reducer, struct band band, ptrdiff_t vector)
{
    ptrdiff_t column = band.first + vector * vector_columns(reducer);
    return column < band.last ? column : band.last;
}

SIMD_INLINE const char *locate(struct reducer reducer, const struct reduce_job *job,
                               struct band band, ptrdiff_t row, ptrdiff_t column)
{
    return job->from[0] + band.from + row * job->row_pitch + column * element_size(reducer.dtype);
}

SIMD_INLINE ptrdiff_t result_offset(struct reducer reducer, struct band band, ptrdiff_t column)
{
    return band.to +
           column * element_size(reduction_result_dtype(reducer.reduction, reducer.dtype));
}

/* The `vector`th vector from `column` on. */
SIMD_INLINE struct partial reduce_group(struct reducer reducer, const struct reduce_job *job,
                                        struct band band, ptrdiff_t column, int vector,
                                        ptrdiff_t first_row, ptrdiff_t rows)
{
    ptrdiff_t skipped = vector * vector_columns(reducer);
    struct source source = {
        .rows = locate_rows(locate(reducer, job, band, first_row, column), job->row_pitch),
        .offset = skipped * element_size(reducer.dtype),
    };
    if (reducer.reduction == REDUCE_DEVIATIONS)
        source.centre = vu8_load(job->centres + band.centres + column + skipped);
    struct partial group = reduce_four(reducer, job, source, 0, rows);
    if (rows > 4)
        group = partial_combine(reducer, group, reduce_four(reducer, job, source, 4, rows));
    return partial_place(reducer, job, group, first_row);
}

/*
 * Hardware loses track of short rows that are read side by side: this doubles their speed from
 * memory. The stripes of one cache line share out the rows of a group.
 */
SIMD_INLINE void prefetch_group(struct reducer reducer, const struct reduce_job *job,
                                const char *at, size_t stripe)
{
    const int stripe_bytes = STRIPE_VECTORS * vector_columns(reducer) * element_size(reducer.dtype);
    const int sharers = CACHE_LINE / stripe_bytes;
    const char *first = at + (ptrdiff_t)(stripe % sharers) * job->row_pitch;
    struct group_rows rows = locate_rows(first, sharers * job->row_pitch);
    UNROLLED
    for (int row = 0; row < GROUP_ROWS / sharers; row++)
        __builtin_prefetch(rows.at[row]);
}

/* As wide as the stack has room for. Memory is quickest in long pieces. */
SIMD_INLINE int band_vectors(struct reducer reducer)
{
    return LEAST_BAND_VECTORS * (has_second(reducer) ? 1 : 2) * (is_pairwise(reducer) ? 1 : 2);
}

/* Earlier groups' results: a level has a band's worth of each member. */
typedef vu8 band_stack[STACK_DEPTH * 2 * (LEAST_BAND_VECTORS + STRIPE_VECTORS)];

SIMD_INLINE vu8 *stack_place(struct reducer reducer, band_stack stack, int level, ptrdiff_t vector)
{
    /* The spare stripe keeps the levels from competing for one set of the cache. */
    ptrdiff_t place = level * (band_vectors(reducer) + STRIPE_VECTORS) + vector;
    return stack + place * (1 + has_second(reducer));
}

SIMD_INLINE struct partial stacked(struct reducer reducer, band_stack stack, int level,
                                   ptrdiff_t vector)
{
    const vu8 *members = stack_place(reducer, stack, level, vector);
    return (struct partial){members[0], members[has_second(reducer)]};
}

/* Combines results with the stack's levels from `depth - 1` down to `floor`. */
SIMD_INLINE void unwind(struct reducer reducer, band_stack stack, ptrdiff_t vector, int depth,
                        int floor, struct partial *partials, int count)
{
    for (int level = depth - 1; level >= floor; level--) {
        UNROLLED
        for (int i = 0; i < count; i++)
            partials[i] =
                partial_combine(reducer, stacked(reducer, stack, level, vector + i), partials[i]);
    }
}

/* A whole group goes onto the stack at level `floor`, and takes in the levels up to `depth`. */
struct stacking {
    ptrdiff_t row;
    int floor;
    int depth;
};

/* For stripes that lie side by side, from `vector` to `end`. */
SIMD_INLINE void stack_stripes(struct reducer reducer, const struct reduce_job *job,
                               struct band band, band_stack stack, struct stacking group,
                               ptrdiff_t vector, ptrdiff_t end)
{
    ptrdiff_t column = stripe_column(reducer, band, vector);
    for (; vector < end;
         vector += STRIPE_VECTORS, column += STRIPE_VECTORS * vector_columns(reducer)) {
        if (band.ahead != 0) {
            prefetch_group(reducer, job, locate(reducer, job, band, group.row, column) + band.ahead,
                           (size_t)vector / STRIPE_VECTORS);
        }
        struct partial stripe[STRIPE_VECTORS];
        UNROLLED
        for (int i = 0; i < STRIPE_VECTORS; i++)
            stripe[i] = reduce_group(reducer, job, band, column, i, group.row, GROUP_ROWS);
        unwind(reducer, stack, vector, group.depth, group.floor, stripe, STRIPE_VECTORS);
        UNROLLED
        for (int i = 0; i < STRIPE_VECTORS; i++) {
            vu8 *members = stack_place(reducer, stack, group.floor, vector + i);
            members[0] = stripe[i].first;
            if (has_second(reducer))
                members[1] = stripe[i].second;
        }
    }
}

/* Puts a whole group on the stack, which has `depth` levels. Returns how many it then has. */
SIMD_INLINE int stack_group(struct reducer reducer, const struct reduce_job *job, struct band band,
                            ptrdiff_t row, band_stack stack, int depth)
{
    int floor = is_pairwise(reducer) ? depth - __builtin_ctz(~(unsigned)(row / GROUP_ROWS)) : 0;
    /* A stripe that moves back takes a second turn, which spares the others a test. */
    for (ptrdiff_t vector = 0, end = band.vectors_in_line; vector < band.vectors;
         vector = end, end = band.vectors)
        stack_stripes(reducer, job, band, stack, (struct stacking){row, floor, depth}, vector, end);
    return floor + 1;
}

SIMD_INLINE void reduce_band(struct reducer reducer, const struct reduce_job *job, struct band band,
                             band_stack stack)
{
    /* A lone group is not worth stacking. */
    ptrdiff_t last_rows = job->rows == GROUP_ROWS ? GROUP_ROWS : job->rows % GROUP_ROWS;
    int depth = 0;
    ptrdiff_t row = 0;
    for (; row < job->rows - last_rows; row += GROUP_ROWS)
        depth = stack_group(reducer, job, band, row, stack, depth);

    for (ptrdiff_t vector = 0; vector < band.vectors; vector++) {
        ptrdiff_t within = (ptrdiff_t)((size_t)vector % STRIPE_VECTORS);
        ptrdiff_t column =
            stripe_column(reducer, band, vector - within) + within * vector_columns(reducer);
        struct partial partial = last_rows > 0
                                     ? reduce_group(reducer, job, band, column, 0, row, last_rows)
                                     : stacked(reducer, stack, depth - 1, vector);
        unwind(reducer, stack, vector, depth - (last_rows == 0), 0, &partial, 1);
        partial_store(reducer, job, result_offset(reducer, band, column), partial);
    }
}

/* How many bytes ahead of a group to prefetch, or 0. */
SIMD_INLINE ptrdiff_t prefetch_distance(const struct reduce_job *job, ptrdiff_t row_bytes)
{
    if (!job->prefetches)
        return 0;
    if (row_bytes <= PREFETCH_BYTES && job->rows > GROUP_ROWS)
        return job->row_pitch * (row_bytes * GROUP_ROWS < PREFETCH_BYTES ? 4 : 1) * GROUP_ROWS;
    /* Cores with wide vectors follow a group of long rows by themselves. */
    return VECTOR_BYTES > 16 ? 0 : PREFETCH_BYTES / GROUP_ROWS;
}

SIMD_INLINE void reduce_columns(struct reducer reducer, const struct reduce_job *job)
{
    const ptrdiff_t stripe = STRIPE_VECTORS * vector_columns(reducer);
    /* A narrow band at the end would fetch its rows from memory in short pieces. */
    ptrdiff_t stripes = (job->columns - 1) / stripe + 1;
    ptrdiff_t bands = (stripes - 1) / (band_vectors(reducer) / STRIPE_VECTORS) + 1;
    ptrdiff_t widest = (bands == 1 ? stripes : (stripes - 1) / bands + 1) * stripe;
    band_stack stack;
    for (ptrdiff_t first = 0; first < job->columns; first += widest) {
        ptrdiff_t columns = job->columns - first < widest ? job->columns - first : widest;
        struct band band = {
            .first = first,
            .last = job->columns > stripe ? job->columns - stripe : 0,
            .vectors = (columns + stripe - 1) / stripe * STRIPE_VECTORS,
            .vectors_in_line = columns / stripe * STRIPE_VECTORS,
            .ahead = prefetch_distance(job, job->columns * element_size(reducer.dtype)),
        };
        for (ptrdiff_t matrix = 0; matrix < job->matrices; matrix++) {
            band.from = matrix * job->from_matrix_pitch;
            band.to = matrix * job->to_matrix_pitch;
            band.centres = matrix * job->columns;
            reduce_band(reducer, job, band, stack);
        }
    }
}
