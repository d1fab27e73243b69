/* The largest or smallest element in each lane of a row, for extreme.c and rank.c. */
#pragma once

#include "kernels/reduce/kernel.h"

SIMD_INLINE struct partial partial_widen(struct reducer reducer, struct partial group)
{
    (void)reducer;
    return group;
}

/* An element may count twice, so the last vector overlaps the others. */
SIMD_INLINE void reduce_to_lanes(struct reducer reducer, const struct reduce_job *job,
                                 struct abreast set, struct partial results[])
{
    const ptrdiff_t grouped = set.bytes & -GROUP_BYTES;
    const ptrdiff_t last = set.bytes - VECTOR_BYTES;
    UNROLLED
    for (int i = 0; i < set.rows; i++)
        results[i] = start_from(reducer, job, vu8_load(set.from + i * set.pitch));
    take_in_groups(reducer, job, set, set.from + grouped, results);
    UNROLLED
    for (int i = 0; i < set.rows; i++) {
        const char *row = set.from + i * set.pitch;
        struct partial result = results[i];
        prefetch_ahead(job, row + grouped);
        for (const char *at = row + grouped; at < row + last; at += VECTOR_BYTES)
            result = partial_combine(reducer, result, start_from(reducer, job, vu8_load(at)));
        results[i] =
            partial_combine(reducer, result, start_from(reducer, job, vu8_load(row + last)));
    }
}
