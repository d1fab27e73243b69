/*
 * Turns a box of strided, broadcast operands into the long contiguous rows that the stages want.
 *
 * Axes are put in the order of the result's memory and merged where every stream allows. If the
 * innermost is still short, the row takes in the next axis too. A stream that is neither contiguous
 * nor constant along the row is copied into one that is, and only along the outer axes on which it
 * changes: the [3] of `[H, W, 3] * [3]` is laid out once, as one long row that all others share.
 */
#include "daemon/exec/operators/elementwise.h"

#include "daemon/compiler/elementwise.h"
#include "daemon/exec/tabulate.h"

#include <stdlib.h>

/* Innermost first. Strides count elements. */
struct walk {
    int rank;
    int64_t count[TD_MAX_RANK];
    /* The first `row_axes` axes make one row. */
    int row_axes;
};

struct cursor {
    char *data;
    int64_t stride[TD_MAX_RANK];
};

struct traversal {
    struct evaluation *evaluation;
    const struct map_program *program;
    struct runner runner;
    struct walk walk;
    struct cursor *cursors;
};

_Static_assert(2 * sizeof(struct cursor) + sizeof(struct runner_stream) + 3 * 64 <=
                   MAP_BYTES_FOR_STREAM,
               "the planner's bound, with alignment");

static void swap_axes(struct traversal *traversal, int a, int b)
{
    int64_t count = traversal->walk.count[a];
    traversal->walk.count[a] = traversal->walk.count[b];
    traversal->walk.count[b] = count;
    for (int i = 0; i < traversal->program->stream_count; i++) {
        int64_t *stride = traversal->cursors[i].stride;
        int64_t moved = stride[a];
        stride[a] = stride[b];
        stride[b] = moved;
    }
}

static bool continues_evenly(const struct traversal *traversal, int inner, int outer)
{
    for (int i = 0; i < traversal->program->stream_count; i++) {
        const int64_t *stride = traversal->cursors[i].stride;
        if (stride[outer] != stride[inner] * traversal->walk.count[inner])
            return false;
    }
    return true;
}

static void order_and_merge_axes(struct traversal *traversal)
{
    struct walk *walk = &traversal->walk;
    const int64_t *result = traversal->cursors[traversal->program->operand_count].stride;
    for (int axis = 1; axis < walk->rank; axis++) {
        for (int at = axis; at > 0 && llabs(result[at]) < llabs(result[at - 1]); at--)
            swap_axes(traversal, at, at - 1);
    }

    int kept = 1;
    for (int axis = 1; axis < walk->rank; axis++) {
        if (continues_evenly(traversal, kept - 1, axis))
            walk->count[kept - 1] *= walk->count[axis];
        else
            swap_axes(traversal, kept++, axis);
    }
    walk->rank = kept;
}

static int64_t row_length(const struct walk *walk)
{
    int64_t length = 1;
    for (int axis = 0; axis < walk->row_axes; axis++)
        length *= walk->count[axis];
    return length;
}

/* Whether a stream moves by `step` elements all along the row. */
static bool moves_evenly(const struct walk *walk, const struct cursor *cursor, int64_t step)
{
    for (int axis = 0; axis < walk->row_axes; axis++) {
        if (walk->count[axis] > 1 && cursor->stride[axis] != step)
            return false;
        step *= walk->count[axis];
    }
    return true;
}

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
    return view;
}

static struct cursor take_rows(struct traversal *traversal, const struct view *original)
{
    const struct td_layout *layout = &original->layout;
    struct view rows = workspace_view(traversal->evaluation, layout->dtype, &layout->shape);
    struct cursor cursor = {.data = rows.data};
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        int reversed = layout->shape.rank - 1 - axis;
        cursor.stride[axis] = layout->shape.size[reversed] > 1 ? rows.layout.stride[reversed] : 0;
    }
    return cursor;
}

static void run_rows(const struct traversal *traversal, const struct runner *runner,
                     const struct cursor *cursors)
{
    const struct walk *walk = &traversal->walk;
    int stream_count = traversal->program->stream_count;
    size_t length = (size_t)row_length(walk);
    int64_t index[TD_MAX_RANK] = {0};
    for (;;) {
        if (!tabulate_row(runner, traversal->evaluation->kernels, length))
            runner_run_row(runner, length);
        int axis = walk->row_axes;
        for (; axis < walk->rank; axis++) {
            bool wraps = ++index[axis] == walk->count[axis];
            int64_t steps = wraps ? 1 - walk->count[axis] : 1;
            for (int i = 0; i < stream_count; i++) {
                struct runner_stream *stream = &runner->streams[i];
                stream->row += steps * cursors[i].stride[axis] * (int64_t)stream->element_size;
            }
            if (!wraps)
                break;
            index[axis] = 0;
        }
        if (axis == walk->rank)
            return;
    }
}

static void run_walk(struct traversal *traversal)
{
    struct evaluation *evaluation = traversal->evaluation;
    const struct map_program *program = traversal->program;
    const struct walk *walk = &traversal->walk;
    char *top = evaluation->top;
    struct runner runner = traversal->runner;
    struct cursor *rows = workspace_take(evaluation, (size_t)program->stream_count * sizeof *rows);

    for (int i = 0; i < program->stream_count; i++) {
        bool is_operand = i < program->operand_count;
        enum td_dtype dtype = program->streams[i]->dtype;
        rows[i] = traversal->cursors[i];
        runner.streams[i].is_scalar = is_operand && moves_evenly(walk, &rows[i], 0);
        if (!runner.streams[i].is_scalar && !moves_evenly(walk, &rows[i], 1)) {
            struct view original = view_of(walk, &rows[i], dtype);
            rows[i] = take_rows(traversal, &original);
            struct view gathered = view_of(walk, &rows[i], dtype);
            if (is_operand)
                evaluation->kernels->copy(&gathered, &original);
            else
                runner.streaming = false;
        }
        runner.streams[i].row = rows[i].data;
    }
    runner_link(&runner, evaluation);
    run_rows(traversal, &runner, rows);

    for (int i = program->operand_count; i < program->stream_count; i++) {
        if (rows[i].data == traversal->cursors[i].data)
            continue;
        struct view original = view_of(walk, &traversal->cursors[i], program->streams[i]->dtype);
        struct view computed = view_of(walk, &rows[i], program->streams[i]->dtype);
        evaluation->kernels->copy(&original, &computed);
    }
    evaluation->top = top;
}

/* How much of an axis to take into a row that is now `length` long, at whole blocks if that is
 * cheap. */
static int64_t rows_to_join(const struct runner *runner, int64_t length)
{
    const int64_t wanted = 1024;
    int64_t block = (int64_t)runner->block;
    if (length * block <= 2 * wanted)
        return (wanted / (length * block) + 1) * block;
    return 2 * wanted / length + 1;
}

static bool some_operand_repeats_along(const struct traversal *traversal, int axis)
{
    for (int i = 0; i < traversal->program->operand_count; i++) {
        const struct cursor *cursor = &traversal->cursors[i];
        if (cursor->stride[axis] == 0 && !moves_evenly(&traversal->walk, cursor, 0))
            return true;
    }
    return false;
}

/* Runs the last axis of the row as groups of `joined`, and then what is left over. */
static void run_in_groups(struct traversal *traversal, int64_t joined)
{
    struct walk *walk = &traversal->walk;
    const struct walk whole = *walk;
    int axis = walk->row_axes - 1;
    int64_t groups = whole.count[axis] / joined;
    int stream_count = traversal->program->stream_count;

    walk->count[axis] = joined;
    walk->count[walk->rank++] = groups;
    for (int i = 0; i < stream_count; i++)
        traversal->cursors[i].stride[whole.rank] = traversal->cursors[i].stride[axis] * joined;
    run_walk(traversal);

    *walk = whole;
    walk->count[axis] %= joined;
    if (walk->count[axis] == 0)
        return;
    for (int i = 0; i < stream_count; i++) {
        struct cursor *cursor = &traversal->cursors[i];
        cursor->data += groups * cursor->stride[whole.rank] *
                        (int64_t)traversal->runner.streams[i].element_size;
    }
    run_walk(traversal);
}

static void traverse(struct traversal *traversal)
{
    struct walk *walk = &traversal->walk;
    order_and_merge_axes(traversal);

    int64_t shortest = runner_shortest_row(&traversal->runner);
    for (walk->row_axes = 1; walk->row_axes < walk->rank;) {
        int64_t length = row_length(walk);
        if (length >= shortest || length % (int64_t)traversal->runner.block == 0)
            break;
        int64_t joined = rows_to_join(&traversal->runner, length);
        bool splits = walk->rank < TD_MAX_RANK && walk->count[walk->row_axes] >= 2 * joined &&
                      some_operand_repeats_along(traversal, walk->row_axes);
        walk->row_axes++;
        if (splits) {
            run_in_groups(traversal, joined);
            return;
        }
    }
    run_walk(traversal);
}

/* Lines a view up with the box's longer axes, innermost first, as broadcasting does. */
static struct cursor cursor_of(const struct view *view, const struct box *box)
{
    struct cursor cursor = {.data = view->data};
    int kept = 0;
    for (int axis = box->rank - 1, own = view->layout.shape.rank - 1; own >= 0; axis--, own--) {
        if (box->count[axis] > 1)
            cursor.stride[kept++] = view->layout.shape.size[own] > 1 ? view->layout.stride[own] : 0;
    }
    return cursor;
}

/* The caller then fills in the results' cursors. */
static struct traversal begin(struct evaluation *evaluation, const struct map_program *program,
                              const struct box *box, bool streaming)
{
    struct traversal traversal = {
        .evaluation = evaluation,
        .program = program,
        .runner = runner_new(evaluation, program, streaming),
        .walk.count = {1},
    };
    traversal.cursors =
        workspace_take(evaluation, (size_t)program->stream_count * sizeof *traversal.cursors);
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        if (box->count[axis] > 1)
            traversal.walk.count[traversal.walk.rank++] = box->count[axis];
    }
    for (int i = 0; i < program->operand_count; i++) {
        struct box part = operand_box(program->streams[i], box);
        struct view operand = evaluate_fetch(evaluation, program->streams[i], &part, 0);
        traversal.cursors[i] = cursor_of(&operand, box);
    }
    return traversal;
}

void evaluate_elementwise(struct evaluation *evaluation, const struct node *node,
                          const struct box *box, const struct view *result)
{
    struct traversal traversal = begin(evaluation, node->map, box, false);
    traversal.cursors[node->map->operand_count] = cursor_of(result, box);
    traverse(&traversal);
}

void evaluate_stored_map(struct evaluation *evaluation, const struct map_program *program,
                         const struct box *box, bool streaming)
{
    struct traversal traversal = begin(evaluation, program, box, streaming);
    for (int i = program->operand_count; i < program->stream_count; i++) {
        const struct node *node = program->streams[i];
        struct view result = evaluate_placement(evaluation, node->dtype, &node->placement, box);
        traversal.cursors[i] = cursor_of(&result, box);
    }
    traverse(&traversal);
    if (streaming)
        evaluation->kernels->map->fence();
}
