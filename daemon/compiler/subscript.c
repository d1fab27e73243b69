#include "daemon/compiler/subscript.h"

#include "daemon/compiler/bare.h"
#include "daemon/compiler/view.h"

#include <inttypes.h>

struct selection {
    struct compiler *compiler;
    const struct value *subject;
    /* The subject's next axis. */
    int axis;
    struct view_map map;
    struct td_shape shape;
};

static void add_axis(struct selection *selection, int source, int64_t size, int64_t step)
{
    int axis = selection->shape.rank++;
    if (axis == TD_MAX_RANK) {
        compile_fail(selection->compiler, selection->compiler->here, TD_BAD_SHAPE,
                     "the result would have a rank above %d", TD_MAX_RANK);
    }
    selection->shape.size[axis] = size;
    selection->map.source[axis] = source;
    selection->map.step[axis] = step;
}

static void keep_axes(struct selection *selection, int count)
{
    for (; count > 0; count--, selection->axis++)
        add_axis(selection, selection->axis, value_shape(selection->subject)->size[selection->axis],
                 1);
}

static void select_index(struct selection *selection, const struct subscript *subscript)
{
    const struct value *subject = selection->subject;
    int axis = selection->axis++;
    int64_t size = value_shape(subject)->size[axis];
    int64_t index = value_integer(selection->compiler, &subscript->start, "an index");
    if (index < -size || index >= size) {
        compile_fail(selection->compiler, subscript->place, TD_BAD_SHAPE,
                     "index %" PRId64 " is outside axis %d of %.*s %s", index, axis,
                     td_text_width(subject->source), subject->source.bytes,
                     td_shape_format(value_shape(subject)).text);
    }
    selection->map.start[axis] = index < 0 ? index + size : index;
}

static int64_t slice_bound(struct compiler *compiler, const struct value *bound, int64_t size,
                           int64_t lowest, int64_t fallback)
{
    if (bound->kind == VALUE_NONE)
        return fallback;
    int64_t position = value_integer(compiler, bound, "a slice bound");
    if (position < 0)
        position += size;
    if (position < lowest)
        return lowest;
    return position > size + lowest ? size + lowest : position;
}

static void select_slice(struct selection *selection, const struct subscript *slice)
{
    struct compiler *compiler = selection->compiler;
    int axis = selection->axis++;
    int64_t size = value_shape(selection->subject)->size[axis];
    int64_t step = 1;
    if (slice->step.kind != VALUE_NONE)
        step = value_integer(compiler, &slice->step, "a slice step");
    if (step == 0)
        compile_fail(compiler, slice->step.source.bytes, TD_BAD_PROGRAM,
                     "a slice step cannot be 0");

    bool forwards = step > 0;
    int64_t lowest = forwards ? 0 : -1;
    int64_t start = slice_bound(compiler, &slice->start, size, lowest, forwards ? 0 : size - 1);
    int64_t stop = slice_bound(compiler, &slice->stop, size, lowest, forwards ? size : -1);
    int64_t distance = forwards ? stop - start : start - stop;
    int64_t count = distance > 0 ? (distance - 1) / imaxabs(step) + 1 : 0;
    selection->map.start[axis] = count > 0 ? start : 0;
    add_axis(selection, axis, count, count > 1 ? step : 1);
}

/* How many of the subject's axes the subscripts leave alone. */
static int count_spare_axes(struct compiler *compiler, const struct value *subject,
                            const struct subscript *subscripts, int count)
{
    int spare = value_shape(subject)->rank;
    bool has_ellipsis = false;
    for (const struct subscript *subscript = subscripts; subscript < subscripts + count;
         subscript++) {
        if (subscript->kind == SUBSCRIPT_ELLIPSIS && has_ellipsis)
            compile_fail(compiler, subscript->place, TD_BAD_PROGRAM, "a second '...'");
        has_ellipsis |= subscript->kind == SUBSCRIPT_ELLIPSIS;
        spare -= subscript->kind == SUBSCRIPT_INDEX || subscript->kind == SUBSCRIPT_SLICE;
        if (spare < 0) {
            compile_fail(compiler, subscript->place, TD_BAD_SHAPE, "too many indices for %.*s %s",
                         td_text_width(subject->source), subject->source.bytes,
                         td_shape_format(value_shape(subject)).text);
        }
    }
    return spare;
}

struct value subscript_apply(struct compiler *compiler, const struct value *subject,
                             const struct subscript *subscripts, int count)
{
    value_require_numeric(compiler, subject);
    int spare = count_spare_axes(compiler, subject, subscripts, count);
    struct selection selection = {.compiler = compiler, .subject = subject};
    for (int i = 0; i < count; i++) {
        switch (subscripts[i].kind) {
        case SUBSCRIPT_INDEX:
            select_index(&selection, &subscripts[i]);
            break;
        case SUBSCRIPT_SLICE:
            select_slice(&selection, &subscripts[i]);
            break;
        case SUBSCRIPT_NEW_AXIS:
            add_axis(&selection, VIEW_NO_SOURCE, 1, 0);
            break;
        case SUBSCRIPT_ELLIPSIS:
            keep_axes(&selection, spare);
            break;
        }
    }
    keep_axes(&selection, value_shape(subject)->rank - selection.axis);

    if (subject->kind == VALUE_BARE)
        return bare_view(compiler, subject->bare, &selection.map, &selection.shape);
    return value_of_tensor(build_view(compiler, subject->tensor, &selection.map, &selection.shape));
}
