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

static void run_best_loop(struct copy *copy)
{
    if (is_lane_size(row_as_cell(copy)))
        fold_row_into_cell(copy);
    if (ISA_SYMBOL(copy_pixels)(copy) || ISA_SYMBOL(copy_repeated_row)(copy))
        return;
    if (row_as_cell(copy) > 0)
        fold_row_into_cell(copy);

    /* A shuffle takes several short rows at once. */
    bool rows_are_long = copy->axes[COLUMNS].count * copy->size > MOST_MOVED_BYTES;
    if (rows_are_long && ISA_SYMBOL(copy_rows)(copy))
        return;
    if (ISA_SYMBOL(copy_transposed)(copy) || ISA_SYMBOL(copy_shuffled)(copy) ||
        ISA_SYMBOL(copy_rows)(copy))
        return;
    ISA_SYMBOL(copy_cells)(copy);
}

static void copy_between(const struct view *to, const struct view *from, bool streams)
{
    int size = td_dtype_size(to->layout.dtype);
    struct copy copy = {
        .to = to->data,
        .from = from->data,
        .source_end = from->data + size,
        .size = size,
        .streams = streams,
    };
    sort_axes(&copy, to, from);
    merge_axes(&copy);
    choose_plane(&copy);
    run_best_loop(&copy);
}

void ISA_SYMBOL(copy_view)(const struct view *to, const struct view *from)
{
    copy_between(to, from, false);
}

void ISA_SYMBOL(stream_view)(const struct view *to, const struct view *from)
{
    copy_between(to, from, true);
}
