/*
 * Sums along contiguous rows. A float sum adds neighbours, then neighbouring pairs, and so on: the
 * tree that columns.h builds from rows, whatever the vector width. So a sum may be taken along
 * memory or across it with the same bits.
 */
#pragma once

#include "kernels/reduce/rows.h"

enum {
    MOST_ROW_GROUPS = REDUCE_LONGEST_ROW * sizeof(float) / GROUP_BYTES,
};

/* The last `bytes` of a row, a vector at most. The other lanes are zero. */
SIMD_INLINE vu8 load_tail(struct reducer reducer, const char *end, size_t bytes)
{
    if (is_pairwise(reducer))
        return (vu8)vf32_load_first((const float *)(end - bytes), (int)(bytes / sizeof(float)));
    vu8 x = vu8_load(end - VECTOR_BYTES);
    return x & (vu8)((vi8)vu8_load(counting) >= (int8_t)(VECTOR_BYTES - bytes));
}

/* For a sum of a group's worth of bytes at most. */
SIMD_INLINE struct partial join_last_group(struct reducer reducer, const struct reduce_job *job,
                                           const char *from, const char *end)
{
    prefetch_ahead(job, from);
    size_t whole = (size_t)(end - from - 1) / VECTOR_BYTES;
    vu8 tail = load_tail(reducer, end, (size_t)(end - from) - whole * VECTOR_BYTES);
    vu8 x[GROUP_VECTORS];
    UNROLLED
    for (size_t i = 0; i < GROUP_VECTORS; i++) {
        if (i < whole)
            x[i] = vu8_load(from + i * VECTOR_BYTES);
        else
            x[i] = i == whole ? tail : vu8_splat(0);
    }
    return join_group(reducer, job, x);
}

/* Goes on up the tree until one vector is left. One with no neighbour is paired with zeros. */
SIMD_INLINE vu8 add_groups(vf32 sums[], int count, vf32 last)
{
    for (; count >= GROUP_VECTORS; count /= GROUP_VECTORS) {
        const int left_over = count % GROUP_VECTORS;
        vf32 rest[GROUP_VECTORS];
        UNROLLED
        for (int i = 0; i < GROUP_VECTORS; i++) {
            if (i < left_over)
                rest[i] = sums[count - left_over + i];
            else
                rest[i] = i == left_over ? last : vf32_splat(0);
        }
        last = vf32_add_eights(rest);
        for (int i = 0; i < count / GROUP_VECTORS; i++)
            sums[i] = vf32_add_eights(sums + GROUP_VECTORS * i);
    }
    for (; count > 0; count /= 2) {
        last = count % 2 ? vf32_add_neighbours(sums[count - 1], last)
                         : vf32_add_neighbours(last, vf32_splat(0));
        for (int i = 0; i < count / 2; i++)
            sums[i] = vf32_add_neighbours(sums[2 * i], sums[2 * i + 1]);
    }
    /* A sum starts from +0, as NumPy's does, so it is never -0. */
    return (vu8)vf32_add(last, vf32_splat(0));
}

SIMD_INLINE void sum_pairwise(struct reducer reducer, const struct reduce_job *job,
                              struct abreast set, struct partial sums[])
{
    vf32 first[MOST_ABREAST][MOST_ROW_GROUPS];
    vf32 second[MOST_ABREAST][MOST_ROW_GROUPS];
    const char *at = set.from;
    const char *end = at + set.bytes;
    int count = 0;
    for (; end - at > GROUP_BYTES; at += GROUP_BYTES, count++) {
        UNROLLED
        for (int i = 0; i < set.rows; i++) {
            struct partial sum = join_whole_group(reducer, job, at + i * set.pitch);
            first[i][count] = (vf32)sum.first;
            if (has_second(reducer))
                second[i][count] = (vf32)sum.second;
        }
    }
    UNROLLED
    for (int i = 0; i < set.rows; i++) {
        sums[i] = join_last_group(reducer, job, at + i * set.pitch, end + i * set.pitch);
        sums[i].first = add_groups(first[i], count, (vf32)sums[i].first);
        if (has_second(reducer))
            sums[i].second = add_groups(second[i], count, (vf32)sums[i].second);
    }
}

SIMD_INLINE void sum_in_any_order(struct reducer reducer, const struct reduce_job *job,
                                  struct abreast set, struct partial sums[])
{
    const char *last = set.from + (size_t)(set.bytes - 1) / GROUP_BYTES * GROUP_BYTES;
    const char *end = set.from + set.bytes;
    UNROLLED
    for (int i = 0; i < set.rows; i++)
        sums[i] = join_last_group(reducer, job, last + i * set.pitch, end + i * set.pitch);
    take_in_groups(reducer, job, set, last, sums);
}

SIMD_INLINE void reduce_to_lanes(struct reducer reducer, const struct reduce_job *job,
                                 struct abreast set, struct partial results[])
{
    if (is_pairwise(reducer))
        sum_pairwise(reducer, job, set, results);
    else
        sum_in_any_order(reducer, job, set, results);
}
