/*
 * What a reduction computes, apart from the loops that walk its input (columns.h, rows.h). The file
 * that makes kernels from those loops defines the functions declared here.
 */
#pragma once

#include "kernels/reduce/parts.h"
#include "kernels/simd/elements.h"

/* Constant in each kernel, so that every choice on it folds. */
struct reducer {
    enum reduction reduction;
    enum td_dtype dtype;
};

/* The result so far in each lane of a vector. Some reductions need only the first member. */
struct partial {
    vu8 first;
    vu8 second;
};

/* Of one vector of the input. Its `second` is the other half of a pair, or a centre. */
SIMD_INLINE struct partial partial_start(struct reducer reducer, const struct reduce_job *job,
                                         struct partial input, int row_in_group);
SIMD_INLINE struct partial partial_combine(struct reducer reducer, struct partial earlier,
                                           struct partial later);

/* For columns: makes a group's row numbers count from the top of the matrix. */
SIMD_INLINE struct partial partial_place(struct reducer reducer, const struct reduce_job *job,
                                         struct partial group, ptrdiff_t first_row);
/* For columns: writes the finished ones `at` bytes into the result. */
SIMD_INLINE void partial_store(struct reducer reducer, const struct reduce_job *job, ptrdiff_t at,
                               struct partial partial);
/* For rows, but not sums of bytes: a group's results in lanes of the result's dtype. */
SIMD_INLINE struct partial partial_widen(struct reducer reducer, struct partial group);
/* For rows: the results of `count` of them, in as many lanes of the result's dtype. */
SIMD_INLINE struct partial partials_of_rows(struct reducer reducer, const struct reduce_job *job,
                                            const char *from, int count);

enum {
    /* Vectors are combined eight at a time, as a tree, which keeps an in-order core busy. */
    GROUP_VECTORS = 8,
};

SIMD_INLINE bool is_sum(struct reducer reducer)
{
    return reducer.reduction == REDUCE_SUM || reducer.reduction == REDUCE_MOMENTS ||
           reducer.reduction == REDUCE_DEVIATIONS;
}

/* Only rounding makes the order matter. Then groups pair up as the bits of a counter carry. */
SIMD_INLINE bool is_pairwise(struct reducer reducer)
{
    return is_sum(reducer) && reduction_lane_dtype(reducer.reduction, reducer.dtype) == TD_F32;
}

/* Added to a narrow integer, it makes that unsigned. */
SIMD_INLINE unsigned sign_bias(enum td_dtype dtype)
{
    if (dtype == TD_I16)
        return 0x8000;
    return dtype == TD_I8 ? 0x80 : 0;
}

SIMD_INLINE bool has_second(struct reducer reducer)
{
    return reduction_result_planes(reducer.reduction) == 2 ||
           (reducer.reduction == REDUCE_SUM && element_size(reducer.dtype) < 4);
}

SIMD_INLINE vu8 load_input(struct reducer reducer, const char *from)
{
    if (reducer.reduction == REDUCE_DEVIATIONS)
        return (vu8)load_lanes(from, reducer.dtype);
    return has_second(reducer) ? vu8_load_once(from) : vu8_load(from);
}
