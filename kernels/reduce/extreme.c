/* The largest element, the smallest, or both. */
#include "kernels/reduce/extreme.h"

SIMD_INLINE struct partial partial_start(struct reducer reducer, const struct reduce_job *job,
                                         struct partial input, int row_in_group)
{
    (void)reducer;
    (void)job;
    (void)row_in_group;
    return (struct partial){input.first, input.first};
}

SIMD_INLINE struct partial partial_combine(struct reducer reducer, struct partial earlier,
                                           struct partial later)
{
    bool largest = reducer.reduction != REDUCE_MIN;
    struct partial both = {
        .first = extreme_elements(earlier.first, later.first, reducer.dtype, largest)};
    if (reducer.reduction == REDUCE_RANGE)
        both.second = extreme_elements(earlier.second, later.second, reducer.dtype, false);
    return both;
}

SIMD_INLINE struct partial partial_place(struct reducer reducer, const struct reduce_job *job,
                                         struct partial group, ptrdiff_t first_row)
{
    (void)reducer;
    (void)job;
    (void)first_row;
    return group;
}

SIMD_INLINE void partial_store(struct reducer reducer, const struct reduce_job *job, ptrdiff_t at,
                               struct partial partial)
{
    if (reducer.reduction == REDUCE_RANGE)
        store_pair(job, at, partial.first, partial.second);
    else
        vu8_store(job->to[0] + at, partial.first);
}

SIMD_INLINE struct partial partials_of_rows(struct reducer reducer, const struct reduce_job *job,
                                            const char *from, int count)
{
    return reduce_some_rows(reducer, job, from, count);
}

REDUCE_KERNELS(reduce_max, REDUCE_MAX);
REDUCE_KERNELS(reduce_min, REDUCE_MIN);
REDUCE_KERNELS(reduce_range, REDUCE_RANGE);
