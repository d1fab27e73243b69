#include "client/view.h"

#include <stdlib.h>

/* `count` pieces of `size` contiguous bytes, each `step` bytes after the one before. */
struct row {
    char *start;
    size_t size;
    size_t count;
    ptrdiff_t step;
};

typedef void row_visitor(struct row row, void *context);

struct walk {
    const struct td_layout *layout;
    /* The axis along a row. Those after it are contiguous, and make up one piece. */
    int row_axis;
    size_t piece_size;
    row_visitor *visit;
    void *context;
};

static void walk_axis(const struct walk *walk, int axis, char *start)
{
    int64_t size = walk->layout->shape.size[axis];
    /* The stride of a one-element axis may be any number at all. */
    int64_t stride = size > 1 ? walk->layout->stride[axis] : 0;
    ptrdiff_t step = (ptrdiff_t)(stride * td_dtype_size(walk->layout->dtype));
    if (axis == walk->row_axis) {
        walk->visit((struct row){start, walk->piece_size, (size_t)size, step}, walk->context);
        return;
    }
    for (ptrdiff_t i = 0; i < size; i++)
        walk_axis(walk, axis + 1, start + i * step);
}

/* Visits the elements in row-major order, in pieces as long as can be. */
static void for_each_row(const struct td_view *view, row_visitor *visit, void *context)
{
    const struct td_layout *layout = &view->layout;
    if (td_shape_elements(&layout->shape) == 0)
        return;
    int axis = layout->shape.rank - 1;
    int64_t contiguous = 1;
    while (axis >= 0 && (layout->shape.size[axis] == 1 || layout->stride[axis] == contiguous))
        contiguous *= layout->shape.size[axis--];
    size_t piece_size = (size_t)(contiguous * td_dtype_size(layout->dtype));
    if (axis < 0)
        visit((struct row){view->data, piece_size, 1, 0}, context);
    else
        walk_axis(&(struct walk){layout, axis, piece_size, visit, context}, 0, view->data);
}

static inline void copy_pieces(struct row to, struct row from, size_t size)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)to.count; i++)
        memcpy(to.start + i * to.step, from.start + i * from.step, size);
}

/* With a constant size, copying one element is a load and a store instead of a call. */
static void copy_row(struct row to, struct row from)
{
    if (to.size == 1)
        copy_pieces(to, from, 1);
    else if (to.size == 2)
        copy_pieces(to, from, 2);
    else if (to.size == 4)
        copy_pieces(to, from, 4);
    else
        copy_pieces(to, from, to.size);
}

/* The dense counterpart of `row` at `*cursor`, which moves past it. */
static struct row next_dense_row(struct row row, char **cursor)
{
    struct row dense = {*cursor, row.size, row.count, (ptrdiff_t)row.size};
    *cursor += row.size * row.count;
    return dense;
}

static void gather_row(struct row row, void *cursor)
{
    copy_row(next_dense_row(row, cursor), row);
}

static void scatter_row(struct row row, void *cursor)
{
    copy_row(row, next_dense_row(row, cursor));
}

void td_view_gather(const struct td_view *view, char *dense)
{
    for_each_row(view, gather_row, &dense);
}

void td_view_scatter(const struct td_view *view, const char *dense)
{
    for_each_row(view, scatter_row, &dense);
}

static uintptr_t first_byte(const struct td_view *view)
{
    return (uintptr_t)view->data + (uintptr_t)view->span.first;
}

static uintptr_t end_byte(const struct td_view *view)
{
    return (uintptr_t)view->data + (uintptr_t)view->span.end;
}

bool td_view_spans_meet(const struct td_view *a, const struct td_view *b)
{
    return first_byte(a) < end_byte(b) && first_byte(b) < end_byte(a);
}

/* Whether each axis steps over all that the shorter-stepping ones reach, as in any sliced array. */
static bool axes_nest(const struct td_layout *layout)
{
    const int64_t *size = layout->shape.size;
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        if (size[axis] <= 1)
            continue;
        int64_t step = llabs(layout->stride[axis]);
        int64_t reach = 0;
        for (int other = 0; other < layout->shape.rank; other++) {
            if (other != axis && size[other] > 1 && llabs(layout->stride[other]) <= step)
                reach += (size[other] - 1) * llabs(layout->stride[other]);
        }
        if (step <= reach)
            return false;
    }
    return true;
}

struct byte_map {
    uintptr_t first;
    uint8_t *bits;
    bool marked_twice;
};

static void mark_row(struct row row, void *context)
{
    struct byte_map *map = context;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)row.count && !map->marked_twice; i++) {
        size_t start = (uintptr_t)(row.start + i * row.step) - map->first;
        for (size_t byte = start; byte < start + row.size; byte++) {
            uint8_t bit = (uint8_t)(1U << byte % 8);
            if (map->bits[byte / 8] & bit)
                map->marked_twice = true;
            map->bits[byte / 8] |= bit;
        }
    }
}

enum td_overlap td_view_overlap(const struct td_view *a, const struct td_view *b)
{
    if (!td_view_spans_meet(a, b) || (a == b && axes_nest(&a->layout)))
        return TD_DISJOINT;

    uintptr_t first = first_byte(a) < first_byte(b) ? first_byte(a) : first_byte(b);
    uintptr_t end = end_byte(a) > end_byte(b) ? end_byte(a) : end_byte(b);
    struct byte_map map = {first, calloc((end - first) / 8 + 1, 1), false};
    if (!map.bits)
        return TD_OVERLAP_UNKNOWN;
    for_each_row(a, mark_row, &map);
    if (a != b)
        for_each_row(b, mark_row, &map);
    free(map.bits);
    return map.marked_twice ? TD_OVERLAPPING : TD_DISJOINT;
}
