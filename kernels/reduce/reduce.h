/* Reductions across the rows of a matrix, and look-ups in a table. */
#pragma once

#include "proto/dtype.h"

#include <stddef.h>
#include <stdint.h>

/*
 * Some results are pairs, kept in two planes. *Twins* are two plain results of one reading. A
 * *total* is the low and the high word of a 64-bit sum. A *rank* is a key that is greater for a
 * better element, and its index.
 */
enum reduction {
    /* f32 gives f32, in pairwise order. Integers give i32, and wrap. */
    REDUCE_SUM,
    REDUCE_MAX,
    REDUCE_MIN,
    /* Twins, of the input's dtype: MAX and MIN; and for f32, SUM of x and SUM of x * x. */
    REDUCE_RANGE,
    REDUCE_MOMENTS,
    /* f32 twins: SUM of d^2 and SUM of d^4, where d is f32(x) less its column's centre. */
    REDUCE_DEVIATIONS,
    /* i32 gives totals. */
    REDUCE_TOTAL,
    /* Any dtype gives ranks. */
    REDUCE_ARGMAX,
    REDUCE_ARGMIN,
    /* Pairs give pairs of the same kind. */
    REDUCE_MERGE_TOTALS,
    REDUCE_MERGE_RANKS,
};

enum {
    REDUCTION_COUNT = REDUCE_MERGE_RANKS + 1,
    /* The widest vector of any instruction set. Kernels may read and write a shorter row as if it
     * had this many bytes, and what lies past it then has no effect on its own columns. */
    REDUCE_LEAST_ROW_BYTES = 64,
    /* Rows in one call, for each byte of an element: row numbers and sums must fit their lanes. */
    REDUCE_MOST_ROWS_PER_BYTE = 256,
    /* The same, in elements, where reduction_runs_along(). */
    REDUCE_LONGEST_ROW = 16384,
};

static inline int reduction_result_planes(enum reduction reduction)
{
    return reduction >= REDUCE_RANGE ? 2 : 1;
}

/*
 * Whether kernels take one column of this many contiguous elements as it lies, and touch nothing
 * past it. Shorter ones are quicker side by side.
 */
static inline bool reduction_runs_along(enum reduction reduction, int size, int64_t length)
{
    bool seeks_index = reduction == REDUCE_ARGMAX || reduction == REDUCE_ARGMIN;
    int least_vectors = seeks_index && size > 1 ? 4 : 2;
    return (seeks_index || reduction <= REDUCE_MOMENTS) &&
           length * size >= (int64_t)least_vectors * REDUCE_LEAST_ROW_BYTES;
}

static inline bool reduction_gives_twins(enum reduction reduction)
{
    return reduction >= REDUCE_RANGE && reduction <= REDUCE_DEVIATIONS;
}

/* What the input's elements are once they are loaded. A row's length counts in these. */
static inline enum td_dtype reduction_lane_dtype(enum reduction reduction, enum td_dtype input)
{
    return reduction == REDUCE_DEVIATIONS ? TD_F32 : input;
}

static inline enum td_dtype reduction_result_dtype(enum reduction reduction, enum td_dtype input)
{
    if (reduction == REDUCE_MAX || reduction == REDUCE_MIN || reduction_gives_twins(reduction))
        return reduction_lane_dtype(reduction, input);
    return reduction == REDUCE_SUM && input == TD_F32 ? TD_F32 : TD_I32;
}

/* The reduction that combines several results of this one. Twins go one plane at a time. */
static inline enum reduction reduction_merger(enum reduction reduction, int plane)
{
    if (reduction == REDUCE_RANGE)
        return plane == 0 ? REDUCE_MAX : REDUCE_MIN;
    if (reduction_gives_twins(reduction))
        return REDUCE_SUM;
    if (reduction == REDUCE_TOTAL)
        return REDUCE_MERGE_TOTALS;
    if (reduction == REDUCE_ARGMAX || reduction == REDUCE_ARGMIN)
        return REDUCE_MERGE_RANKS;
    return reduction;
}

/* Matrices with contiguous rows, each of which is reduced to one row. Pitches count bytes. */
struct reduce_job {
    /* By plane. A plane of the result that is not wanted is NULL. */
    const char *from[2];
    char *to[2];
    /* For deviations: `columns` of them for each matrix. */
    const float *centres;
    ptrdiff_t matrices;
    ptrdiff_t from_matrix_pitch;
    ptrdiff_t to_matrix_pitch;
    ptrdiff_t rows;
    ptrdiff_t row_pitch;
    ptrdiff_t columns;
    /* Row r adds first_index + r * index_step to the index of a rank. */
    uint32_t first_index;
    uint32_t index_step;
    /* The input is unlikely to be in the cache. If it is, hints only cost time. */
    bool prefetches;
};

typedef void reduce_kernel(const struct reduce_job *job);

/* Entry min(max(index, 0), entries - 1) of a table, for each of `count` indices. */
struct take_job {
    char *to;
    const char *indices;
    ptrdiff_t count;
    const char *table;
    ptrdiff_t entries;
    ptrdiff_t entry_pitch;
    ptrdiff_t entry_bytes;
    /* The same indices serve this many tables, each with its own results. */
    ptrdiff_t tables;
    ptrdiff_t table_pitch;
    ptrdiff_t to_pitch;
};

struct reduce_kernels {
    /* By reduction, then by the input's dtype. Pairs are i32. */
    reduce_kernel *const *reduce[REDUCTION_COUNT];
    /* Rounds total / divisor once, for totals of at most `terms` i32 values. */
    void (*round_totals)(float *to, const int32_t *low, const int32_t *high, ptrdiff_t count,
                         int32_t terms, int32_t divisor);
    /* By the indices' dtype. */
    void (*take_u8)(const struct take_job *job);
    void (*take_i32)(const struct take_job *job);
};
