/*
 * A stream that is neither contiguous nor constant along the row is copied into one that is, and
 * only along the outer axes on which it changes: the [3] of `[H, W, 3] * [3]` is laid out once, as
 * a piece of row that all others share.
 */
#include "daemon/exec/operators/traversal.h"

#include <string.h>

enum {
    MOST_CHANNELS = 4,
};

/* The elements of a stream that differ, with all those of the row. */
static struct view view_of(const struct walk *walk, const struct cursor *cursor,
                           enum td_dtype dtype)
{
    struct view view = {cursor->data, {.dtype = dtype, .shape.rank = walk->rank}};
    for (int axis = 0; axis < walk->rank; axis++) {
        bool repeats = axis >= walk->row_axes && cursor->stride[axis] == 0;
        view.layout.shape.size[walk->rank - 1 - axis] = repeats ? 1 : walk->count[axis];
        view.layout.stride[walk->rank - 1 - axis] = cursor->stride[axis];
    }
    if (cursor->is_periodic)
        view.layout.shape.size[walk->rank - walk->row_axes] = walk->period;
    return view;
}

/* The inverse of view_of(), for a view that may have more axes in front. */
static void point_at_rows(struct cursor *cursor, const struct walk *walk, const struct view *rows)
{
    cursor->data = rows->data;
    for (int axis = 0; axis < walk->rank; axis++) {
        int reversed = rows->layout.shape.rank - 1 - axis;
        cursor->stride[axis] =
            rows->layout.shape.size[reversed] > 1 ? rows->layout.stride[reversed] : 0;
    }
}

/* The operand that moves as operand `index` does, `distance` elements after it, or NULL. */
static struct cursor *find_channel(const struct traversal *traversal, int index, int distance)
{
    const struct map_program *program = traversal->program;
    const struct cursor *own = &traversal->cursors[index];
    enum td_dtype dtype = program->streams[index]->dtype;
    uintptr_t wanted = (uintptr_t)own->data + (uintptr_t)(distance * td_dtype_size(dtype));
    for (int i = 0; i < program->operand_count; i++) {
        struct cursor *other = &traversal->cursors[i];
        if ((uintptr_t)other->data == wanted && program->streams[i]->dtype == dtype &&
            memcmp(other->stride, own->stride, sizeof own->stride) == 0)
            return other;
    }
    return NULL;
}

/*
 * If this operand is the first of several channels of the same pixels, as in a conversion to grey,
 * lays them all out in one reading.
 */
static void separate_channels(struct traversal *traversal, int index)
{
    const struct walk *walk = &traversal->walk;
    struct cursor *channels[MOST_CHANNELS] = {&traversal->cursors[index]};
    int64_t pixel = channels[0]->stride[0];
    if (pixel < 2 || pixel > MOST_CHANNELS || walk->period > 0 || walk->rank == TD_MAX_RANK ||
        find_channel(traversal, index, -1))
        return;
    int count = 1;
    while (count < pixel && (channels[count] = find_channel(traversal, index, count)))
        count++;
    if (count == 1)
        return;

    struct view pixels = view_of(walk, channels[0], traversal->program->streams[index]->dtype);
    struct td_layout *layout = &pixels.layout;
    for (int axis = layout->shape.rank++; axis > 0; axis--) {
        layout->shape.size[axis] = layout->shape.size[axis - 1];
        layout->stride[axis] = layout->stride[axis - 1];
    }
    layout->shape.size[0] = count;
    layout->stride[0] = 1;
    struct view planes = workspace_view(traversal->evaluation, layout->dtype, &layout->shape);
    traversal->evaluation->kernels->copy(&planes, &pixels);
    for (int i = 0; i < count; i++) {
        struct view plane = view_slice(planes, 0, i, 1);
        point_at_rows(channels[i], walk, &plane);
    }
}

/* Moves a stream that the stages cannot follow into the workspace. */
static void lay_out(struct traversal *traversal, int index)
{
    const struct walk *walk = &traversal->walk;
    struct cursor *cursor = &traversal->cursors[index];
    bool is_operand = index < traversal->program->operand_count;
    cursor->is_periodic = is_operand && walk->period > 0 && cursor->stride[walk->row_axes - 1] == 0;

    struct view original = view_of(walk, cursor, traversal->program->streams[index]->dtype);
    struct view rows =
        workspace_view(traversal->evaluation, original.layout.dtype, &original.layout.shape);
    point_at_rows(cursor, walk, &rows);

    if (is_operand) {
        traversal->evaluation->kernels->copy(&rows, &original);
        return;
    }
    cursor->destination = workspace_take(traversal->evaluation, sizeof original);
    *cursor->destination = original;
}

void traversal_lay_out(struct traversal *traversal)
{
    const struct map_program *program = traversal->program;
    const struct walk *walk = &traversal->walk;
    for (int i = 0; i < program->operand_count; i++)
        separate_channels(traversal, i);

    for (int i = 0; i < program->stream_count; i++) {
        struct runner_stream *stream = &traversal->runner.streams[i];
        const struct cursor *cursor = &traversal->cursors[i];
        stream->is_scalar = i < program->operand_count && moves_evenly(walk, cursor, 0);
        if (!stream->is_scalar && !moves_evenly(walk, cursor, 1))
            lay_out(traversal, i);
        stream->row = cursor->data;
        if (cursor->is_periodic)
            stream->cycle = (uint32_t)cursor->stride[walk->row_axes - 1];
        if (walk->row_axes < walk->rank)
            stream->pitch =
                (ptrdiff_t)cursor->stride[walk->row_axes] * (ptrdiff_t)stream->element_size;
    }
}

void traversal_write_back(const struct traversal *traversal)
{
    const struct map_program *program = traversal->program;
    const struct walk *walk = &traversal->walk;
    for (int i = program->operand_count; i < program->stream_count; i++) {
        const struct cursor *cursor = &traversal->cursors[i];
        if (!cursor->destination)
            continue;
        struct view computed = view_of(walk, cursor, program->streams[i]->dtype);
        traversal->evaluation->kernels->copy(cursor->destination, &computed);
    }
}
