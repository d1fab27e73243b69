/*
 * Where the largest or smallest element is. Values and row numbers stay in lanes as narrow
 * as the input's until the end, when they become ranks: pairs that merge alike for every dtype.
 */
#include "kernels/copy/moves.h"
#include "kernels/reduce/extreme.h"

SIMD_INLINE bool seeks_largest(struct reducer reducer)
{
    return reducer.reduction == REDUCE_MAX || reducer.reduction == REDUCE_ARGMAX;
}

SIMD_INLINE bool seeks_index(struct reducer reducer)
{
    return reducer.reduction == REDUCE_ARGMAX || reducer.reduction == REDUCE_ARGMIN;
}

SIMD_INLINE struct reducer values_of(struct reducer reducer)
{
    reducer.reduction = seeks_largest(reducer) ? REDUCE_MAX : REDUCE_MIN;
    return reducer;
}

/* To a rank, -0 and +0 tie. */
SIMD_INLINE vu8 extreme(struct reducer reducer, vu8 a, vu8 b)
{
    if (reducer.dtype == TD_F32 && seeks_largest(reducer))
        return (vu8)vf32_max_either_zero((vf32)a, (vf32)b);
    return extreme_elements(a, b, reducer.dtype, seeks_largest(reducer));
}

SIMD_INLINE vu8 splat_row(ptrdiff_t row, int size)
{
    if (size == 4)
        return (vu8)vi32_splat((int32_t)row);
    return size == 2 ? (vu8)vi16_splat((int16_t)row) : vu8_splat((uint8_t)row);
}

SIMD_INLINE vu8 select_words(mask32 mask, vu8 set, vu8 clear)
{
    return (vu8)vf32_select(mask, (vf32)set, (vf32)clear);
}

SIMD_INLINE struct partial select_partial(mask32 mask, struct partial set, struct partial clear)
{
    return (struct partial){select_words(mask, set.first, clear.first),
                            select_words(mask, set.second, clear.second)};
}

/* The earlier one stays on a tie, as between -0 and +0, and if it is NaN. */
SIMD_INLINE struct partial better_float(struct reducer reducer, struct partial earlier,
                                        struct partial later)
{
    vf32 a = (vf32)earlier.first;
    vf32 b = (vf32)later.first;
    mask32 holds = seeks_largest(reducer) ? vf32_less_equal(b, a) : vf32_less_equal(a, b);
    return select_partial((mask32)(vf32_equal(a, a) & ~holds), later, earlier);
}

SIMD_INLINE struct partial better_integer(struct reducer reducer, struct partial earlier,
                                          struct partial later)
{
    vu8 best = extreme(reducer, earlier.first, later.first);
    if (reducer.dtype == TD_I32) {
        mask32 stays = vi32_equal((vi32)best, (vi32)earlier.first);
        return (struct partial){best, select_words(stays, earlier.second, later.second)};
    }
    vu8 stays = element_size(reducer.dtype) == 2 ? (vu8)((vu16)best == (vu16)earlier.first)
                                                 : (vu8)(best == earlier.first);
    return (struct partial){best, (earlier.second & stays) | (later.second & ~stays)};
}

/* Ranks may come in any order of index. */
SIMD_INLINE struct partial better_rank(struct partial a, struct partial b)
{
    mask32 tied = vi32_equal((vi32)a.first, (vi32)b.first);
    mask32 b_is_first = vi32_less((vi32)b.second, (vi32)a.second);
    mask32 b_is_greater = vi32_less((vi32)a.first, (vi32)b.first);
    return select_partial((mask32)(b_is_greater | (tied & b_is_first)), b, a);
}

SIMD_INLINE struct partial partial_start(struct reducer reducer, const struct reduce_job *job,
                                         struct partial input, int row_in_group)
{
    if (reducer.reduction == REDUCE_MERGE_RANKS)
        input.second = (vu8)((vu32)input.second + (uint32_t)row_in_group * job->index_step);
    else
        input.second = splat_row(row_in_group, element_size(reducer.dtype));
    return input;
}

SIMD_INLINE struct partial partial_combine(struct reducer reducer, struct partial earlier,
                                           struct partial later)
{
    if (reducer.reduction == REDUCE_MERGE_RANKS)
        return better_rank(earlier, later);
    if (!seeks_index(reducer))
        return (struct partial){.first = extreme(reducer, earlier.first, later.first)};
    if (reducer.dtype == TD_F32)
        return better_float(reducer, earlier, later);
    return better_integer(reducer, earlier, later);
}

SIMD_INLINE struct partial partial_place(struct reducer reducer, const struct reduce_job *job,
                                         struct partial group, ptrdiff_t first_row)
{
    if (reducer.reduction == REDUCE_MERGE_RANKS) {
        uint32_t first_index = job->first_index + (uint32_t)first_row * job->index_step;
        group.second = (vu8)((vu32)group.second + first_index);
    } else {
        /* A group starts at a multiple of its size. */
        group.second |= splat_row(first_row, element_size(reducer.dtype));
    }
    return group;
}

/* An integer that is greater for a better value. NaN is the best of all. */
SIMD_INLINE vu8 rank_key(struct reducer reducer, vi32 value)
{
    if (reducer.dtype != TD_F32)
        return (vu8)(seeks_largest(reducer) ? value : ~value);
    vi32 magnitude = value & INT32_MAX;
    vi32 negate = (seeks_largest(reducer) ? value : ~value) >> 31;
    vi32 key = (magnitude ^ negate) - negate;
    mask32 is_number = vf32_equal((vf32)value, (vf32)value);
    return select_words(is_number, (vu8)key, (vu8)vi32_splat(INT32_MAX));
}

SIMD_INLINE void store_ranks(struct reducer reducer, const struct reduce_job *job, ptrdiff_t at,
                             struct partial best)
{
    static const enum td_dtype row_dtypes[] = {[1] = TD_U8, [2] = TD_U16, [4] = TD_I32};
    const int size = element_size(reducer.dtype);
    UNROLLED
    for (int part = 0; part < 4 / size; part++) {
        vu8 key = rank_key(reducer, widen(best.first, reducer.dtype, part));
        vu32 row = (vu32)widen(best.second, row_dtypes[size], part);
        vu32 index = row * job->index_step + job->first_index;
        store_pair(job, at + part * VECTOR_BYTES, key, (vu8)index);
    }
}

SIMD_INLINE void partial_store(struct reducer reducer, const struct reduce_job *job, ptrdiff_t at,
                               struct partial partial)
{
    if (reducer.reduction == REDUCE_MERGE_RANKS)
        store_pair(job, at, partial.first, partial.second);
    else
        store_ranks(reducer, job, at, partial);
}

/* Marks the lanes of x that hold the best value. If any is NaN, so is that value. */
SIMD_INLINE vu8 select_matches(enum td_dtype dtype, vu8 x, vu8 best, vu8 set, vu8 clear)
{
    if (dtype == TD_F32) {
        mask32 is_nan = (mask32)~vf32_equal((vf32)x, (vf32)x);
        return select_words((mask32)(vf32_equal((vf32)x, (vf32)best) | is_nan), set, clear);
    }
    if (dtype == TD_I32)
        return select_words(vi32_equal((vi32)x, (vi32)best), set, clear);
    vu8 matches = (vu8)((vu16)x == (vu16)best);
    return (set & matches) | (clear & ~matches);
}

/* Short rows are, and so are bytes, by memchr(). Otherwise only the best group is searched. */
SIMD_INLINE bool is_searched_whole(struct reducer reducer, ptrdiff_t bytes)
{
    return element_size(reducer.dtype) == 1 || bytes <= 2 * GROUP_BYTES;
}

SIMD_INLINE bool has_nan(vu8 x)
{
    return mask32_any((mask32)~vf32_equal((vf32)x, (vf32)x));
}

/* The best value in each lane of a row, and the number of the first group that has it there. */
SIMD_INLINE struct partial rank_groups(struct reducer reducer, const struct reduce_job *job,
                                       const char *from, ptrdiff_t bytes)
{
    const struct reducer values = values_of(reducer);
    struct partial best;
    if (is_searched_whole(reducer, bytes)) {
        reduce_to_lanes(values, job, (struct abreast){from, bytes, .rows = 1}, &best);
        return best;
    }
    const int size = element_size(reducer.dtype);
    best = (struct partial){join_whole_group(values, job, from).first, vu8_splat(0)};
    /* Nothing later beats a NaN. To look in every group would slow the usual row. */
    if (reducer.dtype == TD_F32 && has_nan(best.first))
        return best;
    for (ptrdiff_t group = 1; group * GROUP_BYTES < bytes; group++) {
        const char *start = from + piece_start(group * GROUP_BYTES, GROUP_BYTES, bytes);
        struct partial later = {join_whole_group(values, job, start).first, splat_row(group, size)};
        best = partial_combine(reducer, best, later);
    }
    return best;
}

/*
 * Indices from `first` to `end`, of which the lowest is that of the first element that is `best`.
 * Bytes give i32 lanes. If a client has changed the element, the indices are still in the row.
 */
SIMD_INLINE vu8 find_matches(enum td_dtype dtype, const char *from, ptrdiff_t first, ptrdiff_t end,
                             vu8 best)
{
    const int size = element_size(dtype);
    if (size == 1) {
        const char *match = memchr(from + first, best[0], (size_t)(end - first));
        return splat_row(match ? match - from : first, 4);
    }

    const int lanes = VECTOR_BYTES / size;
    vu32 numbers = size == 2 ? (vu32)vi16_load_u8(counting) : (vu32)vi32_load_u8(counting);
    vu32 indices = numbers + (vu32)splat_row(end - lanes, size);
    vu8 found = splat_row(end - 1, size);
    for (ptrdiff_t at = end - lanes; at > first; at -= lanes) {
        found = select_matches(dtype, vu8_load(from + at * size), best, (vu8)indices, found);
        indices -= (vu32)splat_row(lanes, size);
    }
    indices = numbers + (vu32)splat_row(first, size);
    return select_matches(dtype, vu8_load(from + first * size), best, (vu8)indices, found);
}

/* The lowest lane of each of several vectors of numbers, as i32. */
SIMD_INLINE vi32 lowest_numbers(struct partial numbers[], int count, int size)
{
    const struct reducer lowest = {.reduction = REDUCE_MIN, .dtype = size == 2 ? TD_I16 : TD_I32};
    return widen(combine_rows(lowest, numbers, count).first, lowest.dtype, 0);
}

/* Finds each row's best value, then the first group that has it, and then its place there. */
SIMD_INLINE struct partial partials_of_rows(struct reducer reducer, const struct reduce_job *job,
                                            const char *from, int count)
{
    const int size = element_size(reducer.dtype);
    const ptrdiff_t bytes = job->rows * size;
    const ptrdiff_t pitch = job->from_matrix_pitch;
    struct partial ranks[LANES_32];
    struct partial lanes[LANES_32];
    for (int i = 0; i < count; i++)
        lanes[i] = ranks[i] = rank_groups(reducer, job, from + i * pitch, bytes);
    const vu8 best = combine_rows(values_of(reducer), lanes, count).first;
    const char *each_best = (const char *)&best;

    ptrdiff_t searched = bytes;
    vi32 groups = vi32_splat(0);
    if (!is_searched_whole(reducer, bytes)) {
        vu8 last = splat_row((bytes - 1) / GROUP_BYTES, size);
        for (int i = 0; i < count; i++) {
            lanes[i].first =
                select_matches(reducer.dtype, ranks[i].first,
                               splat_cell(each_best + i * size, size), ranks[i].second, last);
        }
        groups = lowest_numbers(lanes, count, size);
        searched = GROUP_BYTES;
    }

    for (int i = 0; i < count; i++) {
        ptrdiff_t first = piece_start((ptrdiff_t)groups[i] * GROUP_BYTES, searched, bytes) / size;
        lanes[i].first =
            find_matches(reducer.dtype, from + i * pitch, first, first + searched / size,
                         splat_cell(each_best + i * size, size));
    }
    vu32 rows = (vu32)lowest_numbers(lanes, count, size);
    return (struct partial){rank_key(reducer, widen(best, reducer.dtype, 0)),
                            (vu8)(rows * job->index_step + job->first_index)};
}

REDUCE_KERNELS(reduce_argmax, REDUCE_ARGMAX);
REDUCE_KERNELS(reduce_argmin, REDUCE_ARGMIN);

REDUCE_KERNEL(merge_ranks, REDUCE_MERGE_RANKS, TD_I32)
reduce_kernel *const ISA_SYMBOL(reduce_merge_ranks)[TD_DTYPE_COUNT] = {[TD_I32] = merge_ranks};
