/*
 * Every change of layout happens here, so that other kernels see only contiguous rows. The axes are
 * sorted, merged and folded into cells until few forms are left, and the first loop that suits the
 * form does the copy.
 */
#include "kernels/copy/copy.h"

#include "kernels/copy/loops.h"
#include "kernels/copy/moves.h"

#include <stdlib.h>

static void reverse_axis(struct copy *copy, struct axis *axis)
{
    copy->to += (axis->count - 1) * axis->to;
    copy->from += (axis->count - 1) * axis->from;
    *axis = (struct axis){axis->count, -axis->to, -axis->from};
}

/* Densest in the destination first, and each running forwards there. */
static void sort_axes(struct copy *copy, const struct view *to, const struct view *from)
{
    for (int source = to->layout.shape.rank - 1; source >= 0; source--) {
        struct axis axis = {(ptrdiff_t)to->layout.shape.size[source],
                            (ptrdiff_t)to->layout.stride[source],
                            (ptrdiff_t)from->layout.stride[source]};
        if (axis.count == 1)
            continue;
        axis.to *= copy->size;
        axis.from *= copy->size;
        if (axis.from > 0)
            copy->source_end += (axis.count - 1) * axis.from;
        if (axis.to < 0)
            reverse_axis(copy, &axis);
        int place = copy->rank++;
        for (; place > 0 && copy->axes[place - 1].to > axis.to; place--)
            copy->axes[place] = copy->axes[place - 1];
        copy->axes[place] = axis;
    }
}

static void merge_axes(struct copy *copy)
{
    int merged = 0;
    for (int i = 0; i < copy->rank; i++) {
        const struct axis axis = copy->axes[i];
        struct axis *inner = &copy->axes[merged > 0 ? merged - 1 : 0];
        if (merged > 0 && axis.to == (int64_t)inner->to * inner->count &&
            axis.from == (int64_t)inner->from * inner->count)
            inner->count *= axis.count;
        else
            copy->axes[merged++] = axis;
    }
    copy->rank = merged;
}

static void choose_plane(struct copy *copy)
{
    struct axis *axes = copy->axes;
    for (; copy->rank <= ROWS; copy->rank++)
        axes[copy->rank] = (struct axis){1, copy->size, copy->size};
    if (labs(axes[COLUMNS].from) == copy->size)
        return;
    for (int i = ROWS; i < copy->rank; i++) {
        if (labs(axes[i].from) != copy->size)
            continue;
        struct axis densest = axes[i];
        axes[i] = axes[ROWS];
        axes[ROWS] = densest;
        if (densest.from < 0)
            reverse_axis(copy, &axes[ROWS]);
        return;
    }
}

/* The size of the cell that a whole row would make, or 0 if it makes none. */
static int row_as_cell(const struct copy *copy)
{
    struct axis row = copy->axes[COLUMNS];
    bool is_contiguous = row.to == copy->size && row.from == copy->size;
    bool is_short = row.count * copy->size <= MOST_MOVED_BYTES;
    return is_contiguous && is_short && copy->axes[ROWS].count > 1 ? (int)row.count * copy->size
                                                                   : 0;
}

static void fold_row_into_cell(struct copy *copy)
{
    copy->size = row_as_cell(copy);
    copy->rank--;
    for (int i = 0; i < copy->rank; i++)
        copy->axes[i] = copy->axes[i + 1];
    choose_plane(copy);
}

/* Short rows that repeat one element, as at the side of a padded table, become one cell each. */
static void spread_lone_element(struct copy *copy, char spread[MOST_MOVED_BYTES])
{
    struct axis *row = &copy->axes[COLUMNS];
    if (copy->rank <= ROWS || row->to != copy->size || row->count * row->to > MOST_MOVED_BYTES)
        return;
    for (int i = 0; i < copy->rank; i++) {
        if (copy->axes[i].from != 0)
            return;
    }
    for (int at = 0; at < MOST_MOVED_BYTES; at += VECTOR_BYTES)
        vu8_store(spread + at, splat_cell(copy->from, copy->size));
    copy->from = spread;
    copy->source_end = spread + MOST_MOVED_BYTES;
    row->from = copy->size;
}

/* The loops that can write past the cache. If none suits, the copy is left ready for the others. */
static bool try_streaming_loops(struct copy *copy)
{
    choose_plane(copy);
    if (is_lane_size(row_as_cell(copy)))
        fold_row_into_cell(copy);
    if (ISA_SYMBOL(copy_pixels)(copy) || ISA_SYMBOL(copy_repeated_row)(copy))
        return true;
    if (row_as_cell(copy) > 0)
        fold_row_into_cell(copy);

    /* A shuffle takes several short rows at once. */
    bool rows_are_long = copy->axes[COLUMNS].count * copy->size > MOST_MOVED_BYTES;
    return rows_are_long && ISA_SYMBOL(copy_rows)(copy);
}

static void run_cached_loop(struct copy *copy)
{
    if (!ISA_SYMBOL(copy_transposed)(copy) && !ISA_SYMBOL(copy_shuffled)(copy) &&
        !ISA_SYMBOL(copy_rows)(copy))
        ISA_SYMBOL(copy_cells)(copy);
}

static void run_best_loop(struct copy *copy)
{
    if (!try_streaming_loops(copy))
        run_cached_loop(copy);
}

/* Rows that are an odd number of cache lines apart use all the sets of a cache. */
static ptrdiff_t odd_lines(ptrdiff_t bytes)
{
    return ((bytes + CACHE_LINE - 1) / CACHE_LINE | 1) * CACHE_LINE;
}

/*
 * A transpose writes a little of many rows in turn, so each line would be fetched to be written.
 * It takes half the time to make the rows in the cache, and then stream them. The axes are sorted.
 */
static bool try_streaming_through(const struct copy *copy, struct spare_memory spare)
{
    int row_axes = 0;
    ptrdiff_t row_bytes = copy->size;
    for (; row_axes < copy->rank && copy->axes[row_axes].to == row_bytes; row_axes++)
        row_bytes *= copy->axes[row_axes].count;

    struct copy making = *copy;
    struct copy streaming = *copy;
    ptrdiff_t bytes = copy->size;
    for (int i = 0; i < copy->rank; i++) {
        ptrdiff_t pitch = i == row_axes ? odd_lines(bytes) : bytes;
        making.axes[i].to = streaming.axes[i].from = pitch;
        bytes = pitch * copy->axes[i].count;
    }
    if (row_bytes < LONG_ROW_BYTES || (size_t)bytes > spare.bytes)
        return false;
    making.to = spare.data;
    making.streams = false;
    merge_axes(&making);
    run_best_loop(&making);
    streaming.from = spare.data;
    streaming.source_end = spare.data + bytes;
    merge_axes(&streaming);
    run_best_loop(&streaming);
    return true;
}

/* The copy may point at `spread`. */
static void describe(struct copy *copy, const struct view *to, const struct view *from,
                     char spread[MOST_MOVED_BYTES])
{
    int size = td_dtype_size(to->layout.dtype);
    *copy = (struct copy){
        .to = to->data,
        .from = from->data,
        .source_end = from->data + size,
        .size = size,
    };
    sort_axes(copy, to, from);
    merge_axes(copy);
    spread_lone_element(copy, spread);
}

void ISA_SYMBOL(copy_view)(const struct view *to, const struct view *from)
{
    struct copy copy;
    char spread[MOST_MOVED_BYTES];
    describe(&copy, to, from, spread);
    run_best_loop(&copy);
}

void ISA_SYMBOL(stream_view)(const struct view *to, const struct view *from,
                             struct spare_memory spare)
{
    struct copy sorted;
    char spread[MOST_MOVED_BYTES];
    describe(&sorted, to, from, spread);
    sorted.streams = SIMD_STREAMS;
    struct copy copy = sorted;
    if (!try_streaming_loops(&copy) && !(SIMD_STREAMS && try_streaming_through(&sorted, spare)))
        run_cached_loop(&copy);
}
