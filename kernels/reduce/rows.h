/* Reduces contiguous elements to one: first each row to a vector, and then several rows' lanes. */
#pragma once

#include "kernels/reduce/reducer.h"
#include "kernels/simd/halves.h"
#include "kernels/simd/pixels.h"
#include "kernels/simd/sums.h"

enum {
    GROUP_BYTES = GROUP_VECTORS * VECTOR_BYTES,
    MOST_ABREAST = READS_IN_HALVES ? 2 : 1,
};

/* Rows that are read in turns, a group at a time, for the reason that halves.h gives. */
struct abreast {
    const char *from;
    ptrdiff_t bytes;
    int rows;
    ptrdiff_t pitch;
};

/* Defined by the file that makes the kernels. Rows have a vector's worth of bytes or more, and the
 * lanes of their results are still to be combined. */
SIMD_INLINE void reduce_to_lanes(struct reducer reducer, const struct reduce_job *job,
                                 struct abreast set, struct partial results[]);

static const uint8_t counting[REDUCE_LEAST_ROW_BYTES] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
    22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43,
    44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};

/* Combines neighbouring lanes: those of `earlier` fill the first half of the result. */
SIMD_INLINE struct partial halve(struct reducer reducer, struct partial earlier,
                                 struct partial later)
{
    if (is_pairwise(reducer)) {
        return (struct partial){(vu8)vf32_add_neighbours((vf32)earlier.first, (vf32)later.first),
                                (vu8)vf32_add_neighbours((vf32)earlier.second, (vf32)later.second)};
    }
    vu8 first[2];
    vu8 second[2];
    vu8_unzip(earlier.first, later.first, element_size(reducer.dtype), first);
    vu8_unzip(earlier.second, later.second, element_size(reducer.dtype), second);
    return partial_combine(reducer, (struct partial){first[0], second[0]},
                           (struct partial){first[1], second[1]});
}

SIMD_INLINE void prefetch_ahead(const struct reduce_job *job, const char *group)
{
    if (job->prefetches)
        prefetch_run(group + STREAM_AHEAD_BYTES, GROUP_BYTES);
}

SIMD_INLINE struct partial start_from(struct reducer reducer, const struct reduce_job *job, vu8 x)
{
    return partial_start(reducer, job, (struct partial){.first = x}, 0);
}

/* Into i32 lanes. Adding neighbours takes one instruction, for bytes that are made unsigned. */
SIMD_INLINE struct partial sum_bytes(const vu8 x[GROUP_VECTORS], uint8_t bias)
{
    vi16 sums[2] = {vi16_pair_sums(x[0] ^ bias), vi16_pair_sums(x[1] ^ bias)};
    UNROLLED
    for (int i = 2; i < GROUP_VECTORS; i++)
        sums[i % 2] = vi16_add_pairs(sums[i % 2], x[i] ^ bias);
    vu32 pairs = (vu32)(sums[0] + sums[1]);
    return (struct partial){
        .first = (vu8)((pairs & UINT16_MAX) + (pairs >> 16) - 4U * GROUP_VECTORS * bias)};
}

SIMD_INLINE struct partial add_eight_partials(const struct partial terms[GROUP_VECTORS])
{
    vf32 first[GROUP_VECTORS];
    vf32 second[GROUP_VECTORS];
    UNROLLED
    for (int i = 0; i < GROUP_VECTORS; i++) {
        first[i] = (vf32)terms[i].first;
        second[i] = (vf32)terms[i].second;
    }
    return (struct partial){(vu8)vf32_add_eights(first), (vu8)vf32_add_eights(second)};
}

SIMD_INLINE struct partial join_group(struct reducer reducer, const struct reduce_job *job,
                                      const vu8 x[GROUP_VECTORS])
{
    if (is_sum(reducer) && element_size(reducer.dtype) == 1)
        return sum_bytes(x, (uint8_t)sign_bias(reducer.dtype));
    struct partial v[GROUP_VECTORS];
    UNROLLED
    for (int i = 0; i < GROUP_VECTORS; i++)
        v[i] = start_from(reducer, job, x[i]);
    if (is_pairwise(reducer))
        return add_eight_partials(v);
    UNROLLED
    for (int i = 0; i < GROUP_VECTORS / 2; i++)
        v[i] = partial_combine(reducer, v[2 * i], v[2 * i + 1]);
    struct partial group = partial_combine(reducer, partial_combine(reducer, v[0], v[1]),
                                           partial_combine(reducer, v[2], v[3]));
    return partial_widen(reducer, group);
}

SIMD_INLINE struct partial join_whole_group(struct reducer reducer, const struct reduce_job *job,
                                            const char *from)
{
    prefetch_ahead(job, from);
    vu8 x[GROUP_VECTORS];
    /* A pairwise sum shuffles each vector twice, and the compiler would load it for each. */
    UNROLLED
    for (int i = 0; i < GROUP_VECTORS; i++)
        x[i] = is_pairwise(reducer) ? vu8_load_once(from + i * VECTOR_BYTES)
                                    : load_input(reducer, from + i * VECTOR_BYTES);
    return join_group(reducer, job, x);
}

SIMD_INLINE struct reducer widened(struct reducer reducer)
{
    reducer.dtype = reduction_result_dtype(reducer.reduction, reducer.dtype);
    return reducer;
}

/* The compiler would work out an unused second member, to store it in an array. */
SIMD_INLINE struct partial used_part(struct reducer reducer, struct partial partial)
{
    if (reduction_result_planes(reducer.reduction) == 1)
        partial.second = vu8_splat(0);
    return partial;
}

/* Takes whole groups into the results, up to `end` in the first row. */
SIMD_INLINE void take_in_groups(struct reducer reducer, const struct reduce_job *job,
                                struct abreast set, const char *end, struct partial results[])
{
    for (const char *at = set.from; at < end; at += GROUP_BYTES) {
        UNROLLED
        for (int i = 0; i < set.rows; i++) {
            struct partial group = join_whole_group(reducer, job, at + i * set.pitch);
            results[i] = used_part(reducer, partial_combine(widened(reducer), results[i], group));
        }
    }
}

/* Combines each row's lanes, in steps that the rows share. Row i's result is in lane i. */
SIMD_INLINE struct partial combine_rows(struct reducer reducer, struct partial rows[], int count)
{
    if (is_pairwise(reducer) && count == LANES_32 && count == GROUP_VECTORS)
        return add_eight_partials(rows);
    for (int lanes = VECTOR_BYTES / element_size(reducer.dtype); lanes > 1; lanes /= 2) {
        for (int i = 0; i < count; i += 2) {
            struct partial halved = halve(reducer, rows[i], rows[i + 1 < count ? i + 1 : i]);
            rows[i / 2] = used_part(reducer, halved);
        }
        count = (count + 1) / 2;
    }
    return rows[0];
}

/* Only for floats, which most often outgrow the cache: each loop for pairs doubles the code. */
SIMD_INLINE bool reads_in_pairs(struct reducer reducer, const struct reduce_job *job,
                                ptrdiff_t bytes)
{
    return READS_IN_HALVES && reducer.dtype == TD_F32 && job->prefetches &&
           bytes >= LEAST_HALVED_PIECES * GROUP_BYTES;
}

SIMD_INLINE struct partial reduce_some_rows(struct reducer reducer, const struct reduce_job *job,
                                            const char *from, int count)
{
    const ptrdiff_t bytes = job->rows * element_size(reducer.dtype);
    struct partial rows[LANES_8];
    const ptrdiff_t pitch = job->from_matrix_pitch;
    const int pairs = reads_in_pairs(reducer, job, bytes * count) ? count / 2 : 0;
    struct partial results[MOST_ABREAST];
    for (int i = 0; i < pairs; i++) {
        struct abreast pair = {from + i * pitch, bytes, MOST_ABREAST, pairs * pitch};
        reduce_to_lanes(reducer, job, pair, results);
        rows[i] = used_part(reducer, results[0]);
        rows[pairs + i] = used_part(reducer, results[MOST_ABREAST - 1]);
    }
    from += 2 * pairs * pitch;
    for (int i = 2 * pairs; i < count; i++, from += pitch) {
        reduce_to_lanes(reducer, job, (struct abreast){from, bytes, .rows = 1}, results);
        rows[i] = used_part(reducer, results[0]);
    }
    return combine_rows(widened(reducer), rows, count);
}

/* One result for each of `count` matrices, from the first lanes. */
SIMD_INLINE void scatter_lanes(char *to, ptrdiff_t pitch, vu8 results, int count, int size)
{
    if (pitch == size) {
        store_at_most(to, results, count * size);
        return;
    }
    for (int i = 0; i < count; i++)
        memcpy(to + i * pitch, (const char *)&results + i * size, (size_t)size);
}

SIMD_INLINE void reduce_rows(struct reducer reducer, const struct reduce_job *job)
{
    const int size = element_size(widened(reducer).dtype);
    const int together = VECTOR_BYTES / size;
    const ptrdiff_t pitch = job->to_matrix_pitch;
    for (ptrdiff_t matrix = 0; matrix < job->matrices; matrix += together) {
        int count = job->matrices - matrix < together ? (int)(job->matrices - matrix) : together;
        struct partial results =
            partials_of_rows(reducer, job, job->from[0] + matrix * job->from_matrix_pitch, count);
        if (job->to[0])
            scatter_lanes(job->to[0] + matrix * pitch, pitch, results.first, count, size);
        if (reduction_result_planes(reducer.reduction) == 2 && job->to[1])
            scatter_lanes(job->to[1] + matrix * pitch, pitch, results.second, count, size);
    }
}
