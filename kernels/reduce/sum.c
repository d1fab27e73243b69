/*
 * Sums. Narrow integers are added as two vectors of lanes twice as wide, the even columns and the
 * odd ones, which takes shifts and no shuffle until the end.
 */
#include "kernels/reduce/kernel.h"
#include "kernels/reduce/row_sums.h"

/* Gives whole lanes and the odd columns. isolate_even() takes the second from the first, once. */
SIMD_INLINE struct partial split_columns(vu8 x, enum td_dtype dtype)
{
    switch (dtype) {
    case TD_I16:
        return (struct partial){(vu8)((vu32)x ^ sign_bias(dtype)), (vu8)((vi32)x >> 16)};
    case TD_U16:
        return (struct partial){x, (vu8)((vu32)x >> 16)};
    case TD_I8:
        return (struct partial){(vu8)((vu16)x ^ (uint16_t)sign_bias(dtype)), (vu8)((vi16)x >> 8)};
    case TD_U8:
        return (struct partial){x, (vu8)((vu16)x >> 8)};
    default:
        return (struct partial){.first = x};
    }
}

/* From the sums of `terms` results of split_columns() to those of the even and the odd columns. */
SIMD_INLINE struct partial isolate_even(struct partial sums, enum td_dtype dtype, ptrdiff_t terms)
{
    unsigned bias = sign_bias(dtype) * (unsigned)terms;
    if (element_size(dtype) == 2)
        sums.first = (vu8)((vu32)sums.first - ((vu32)sums.second << 16) - bias);
    else
        sums.first = (vu8)((vu16)sums.first - ((vu16)sums.second << 8) - (uint16_t)bias);
    return sums;
}

SIMD_INLINE struct partial partial_start(struct reducer reducer, const struct reduce_job *job,
                                         struct partial input, int row_in_group)
{
    (void)job;
    (void)row_in_group;
    vu8 x = input.first;
    if (reducer.reduction == REDUCE_MERGE_TOTALS)
        return input;
    if (reducer.reduction == REDUCE_TOTAL)
        return (struct partial){x, (vu8)((vi32)x >> 31)};
    if (reducer.reduction == REDUCE_DEVIATIONS) {
        vf32 number = reducer.dtype == TD_F32 ? (vf32)x : vf32_from_i32((vi32)x);
        vf32 deviation = vf32_subtract(number, (vf32)input.second);
        x = (vu8)vf32_multiply(deviation, deviation);
    }
    if (reduction_gives_twins(reducer.reduction))
        return (struct partial){x, (vu8)vf32_multiply((vf32)x, (vf32)x)};
    return split_columns(x, reducer.dtype);
}

SIMD_INLINE vu8 add_floats(vu8 a, vu8 b)
{
    return (vu8)vf32_add((vf32)a, (vf32)b);
}

SIMD_INLINE struct partial partial_combine(struct reducer reducer, struct partial earlier,
                                           struct partial later)
{
    if (is_pairwise(reducer)) {
        return (struct partial){add_floats(earlier.first, later.first),
                                add_floats(earlier.second, later.second)};
    }
    if (element_size(reducer.dtype) == 1) {
        return (struct partial){(vu8)((vu16)earlier.first + (vu16)later.first),
                                (vu8)((vu16)earlier.second + (vu16)later.second)};
    }
    vu32 first = (vu32)earlier.first + (vu32)later.first;
    vu32 second = (vu32)earlier.second + (vu32)later.second;
    if (reducer.reduction != REDUCE_SUM) {
        vu32 minus_carry = (vu32)(first < (vu32)later.first);
        second -= minus_carry;
    }
    return (struct partial){(vu8)first, (vu8)second};
}

SIMD_INLINE struct partial partial_place(struct reducer reducer, const struct reduce_job *job,
                                         struct partial group, ptrdiff_t first_row)
{
    (void)reducer;
    (void)job;
    (void)first_row;
    return group;
}

SIMD_INLINE struct partial partial_widen(struct reducer reducer, struct partial group)
{
    if (element_size(reducer.dtype) == 4)
        return group;
    group = isolate_even(group, reducer.dtype, GROUP_VECTORS);
    group.first = (vu8)((vu32)group.first + (vu32)group.second);
    return group;
}

SIMD_INLINE struct partial partials_of_rows(struct reducer reducer, const struct reduce_job *job,
                                            const char *from, int count)
{
    return reduce_some_rows(reducer, job, from, count);
}

SIMD_INLINE void store_split_columns(char *to, struct partial sums, enum td_dtype dtype)
{
    vu8 ordered[2];
    vu8_zip(sums.first, sums.second, 2 * element_size(dtype), ordered);
    if (element_size(dtype) == 2) {
        vu8_store(to, ordered[0]);
        vu8_store(to + VECTOR_BYTES, ordered[1]);
        return;
    }
    UNROLLED
    for (int part = 0; part < 4; part++) {
        vi32 wide = widen(ordered[part / 2], dtype == TD_I8 ? TD_I16 : TD_U16, part % 2);
        vu8_store(to + part * VECTOR_BYTES, (vu8)wide);
    }
}

SIMD_INLINE void partial_store(struct reducer reducer, const struct reduce_job *job, ptrdiff_t at,
                               struct partial partial)
{
    /* A sum starts from +0, as NumPy's does, so it is never -0. */
    if (is_pairwise(reducer))
        partial.first = add_floats(partial.first, vu8_splat(0));
    if (reducer.reduction != REDUCE_SUM) {
        store_pair(job, at, partial.first, partial.second);
    } else if (element_size(reducer.dtype) == 4) {
        vu8_store(job->to[0] + at, partial.first);
    } else {
        store_split_columns(job->to[0] + at, isolate_even(partial, reducer.dtype, job->rows),
                            reducer.dtype);
    }
}

REDUCE_KERNELS(reduce_sum, REDUCE_SUM);
REDUCE_KERNELS(reduce_deviations, REDUCE_DEVIATIONS);

REDUCE_KERNEL(moments_f32, REDUCE_MOMENTS, TD_F32)
reduce_kernel *const ISA_SYMBOL(reduce_moments)[TD_DTYPE_COUNT] = {[TD_F32] = moments_f32};

REDUCE_KERNEL(total_i32, REDUCE_TOTAL, TD_I32)
reduce_kernel *const ISA_SYMBOL(reduce_total)[TD_DTYPE_COUNT] = {[TD_I32] = total_i32};

REDUCE_KERNEL(merge_totals, REDUCE_MERGE_TOTALS, TD_I32)
reduce_kernel *const ISA_SYMBOL(reduce_merge_totals)[TD_DTYPE_COUNT] = {[TD_I32] = merge_totals};
