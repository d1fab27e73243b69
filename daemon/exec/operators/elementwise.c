/*
 * Turns a box of strided, broadcast operands into the long contiguous rows that the stages want.
 *
 * Axes are put in the order of the result's memory and merged where every stream allows. If the
 * innermost is still short, the row takes in the next axis too.
 */
#include "daemon/exec/operators/elementwise.h"

#include "daemon/compiler/elementwise.h"
#include "daemon/exec/copy.h"
#include "daemon/exec/operators/traversal.h"
#include "daemon/exec/tabulate.h"

#include <stdlib.h>

enum {
    SHORTEST_FILLED_ROW = 2048,
};

_Static_assert(sizeof(struct cursor) + sizeof(struct runner_stream) <= MAP_BYTES_FOR_STREAM,
               "the planner's bound");
_Static_assert(sizeof(struct view) <= MAP_BYTES_FOR_RESULT, "the planner's bound");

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

/* Periodic streams start afresh with each piece of the row, and the others move on. */
static void run_row_in_pieces(const struct traversal *traversal, size_t length)
{
    const struct runner *runner = &traversal->runner;
    size_t period = length / (size_t)traversal->walk.count[traversal->walk.row_axes - 1] *
                    (size_t)traversal->walk.period;
    for (size_t done = 0; done < length; done += period) {
        bool is_last = length - done <= period;
        runner_run_row(runner, is_last ? length - done : period);
        ptrdiff_t steps = is_last ? -(ptrdiff_t)done : (ptrdiff_t)period;
        for (int i = 0; i < traversal->program->stream_count; i++) {
            struct runner_stream *stream = &runner->streams[i];
            if (!stream->is_scalar && !traversal->cursors[i].is_periodic)
                stream->row += steps * (ptrdiff_t)stream->element_size;
        }
    }
}

/* Whether a long row of the only result is all one value, as in the border of a letterbox. */
static bool row_is_uniform(const struct runner *runner, size_t length)
{
    const struct map_program *program = runner->program;
    if (length < SHORTEST_FILLED_ROW || program->stream_count != program->operand_count + 1)
        return false;
    for (int i = 0; i < program->operand_count; i++) {
        if (!runner->streams[i].is_scalar)
            return false;
    }
    return true;
}

static void fill_row(const struct traversal *traversal, size_t length)
{
    const struct runner *runner = &traversal->runner;
    const int index = runner->program->operand_count;
    struct td_shape shape = {.rank = 1, .size = {(int64_t)length}};
    struct view row = {runner->streams[index].row,
                       td_layout_dense(runner->program->streams[index]->dtype, &shape)};
    _Alignas(float) char value[sizeof(float)];
    runner_run_aside(runner, value, 1);
    struct view repeated = {value, {.dtype = row.layout.dtype, .shape = shape}};
    evaluate_copy(traversal->evaluation, &row, &repeated);
}

static void run_rows(const struct traversal *traversal)
{
    const struct walk *walk = &traversal->walk;
    const struct runner *runner = &traversal->runner;
    size_t length = (size_t)row_length(walk);
    bool tabulates = walk->period == 0 && tabulating_pays(runner, length);
    bool fills = walk->period == 0 && row_is_uniform(runner, length);
    /* Plain rows are run a whole axis at a time. */
    bool in_stacks = walk->period == 0 && !tabulates && !fills && walk->row_axes < walk->rank;
    int64_t index[TD_MAX_RANK] = {0};
    for (;;) {
        if (in_stacks)
            runner_run_rows(runner, length, (ptrdiff_t)walk->count[walk->row_axes]);
        else if (walk->period > 0)
            run_row_in_pieces(traversal, length);
        else if (tabulates)
            tabulate_row(runner, traversal->evaluation->kernels, length);
        else if (fills)
            fill_row(traversal, length);
        else
            runner_run_row(runner, length);

        int axis = walk->row_axes + in_stacks;
        for (; axis < walk->rank; axis++) {
            bool wraps = ++index[axis] == walk->count[axis];
            int64_t steps = wraps ? 1 - walk->count[axis] : 1;
            for (int i = 0; i < traversal->program->stream_count; i++) {
                struct runner_stream *stream = &runner->streams[i];
                stream->row +=
                    steps * traversal->cursors[i].stride[axis] * (int64_t)stream->element_size;
            }
            if (!wraps)
                break;
            index[axis] = 0;
        }
        if (axis == walk->rank)
            return;
    }
}

/* How many short rows make a piece that is long enough, and a whole number of blocks if that is
 * cheap. */
static int64_t choose_period(const struct runner *runner, int64_t length)
{
    const int64_t wanted = 1024;
    int64_t period = (int64_t)runner->block;
    if (length * period > 2 * wanted)
        return 2 * wanted / length + 1;
    while (length * period < wanted)
        period *= 2;
    return period;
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

static void choose_row(struct traversal *traversal)
{
    struct walk *walk = &traversal->walk;
    int64_t shortest = runner_shortest_row(&traversal->runner);
    for (walk->row_axes = 1; walk->row_axes < walk->rank && walk->period == 0; walk->row_axes++) {
        int64_t length = row_length(walk);
        if (length >= shortest || length % (int64_t)traversal->runner.block == 0)
            return;
        int64_t period = choose_period(&traversal->runner, length);
        if (walk->count[walk->row_axes] > period &&
            some_operand_repeats_along(traversal, walk->row_axes))
            walk->period = period;
    }
}

static void traverse(struct traversal *traversal)
{
    order_and_merge_axes(traversal);
    choose_row(traversal);
    traversal_lay_out(traversal);
    runner_link(&traversal->runner, traversal->evaluation, (size_t)row_length(&traversal->walk));
    run_rows(traversal);
    traversal_write_back(traversal);
}

/* Lines a view up with the box's longer axes, innermost first, as broadcasting does. */
static void point_at_view(struct cursor *cursor, const struct view *view, const struct box *box)
{
    *cursor = (struct cursor){.data = view->data};
    int kept = 0;
    for (int axis = box->rank - 1, own = view->layout.shape.rank - 1; own >= 0; axis--, own--) {
        if (box->count[axis] > 1)
            cursor->stride[kept++] =
                view->layout.shape.size[own] > 1 ? view->layout.stride[own] : 0;
    }
}

/* The same for a node in memory. A box and a view on the way would double a tile's set-up. */
static void point_at_memory(struct cursor *cursor, const struct evaluation *evaluation,
                            const struct node *node, const struct box *box)
{
    const struct placement *placement = &node->placement;
    *cursor = (struct cursor){0};
    int64_t offset = 0;
    int kept = 0;
    for (int axis = box->rank - 1, own = node->shape.rank - 1; own >= 0; axis--, own--) {
        int64_t stride = node->shape.size[own] > 1 ? placement->stride[own] : 0;
        offset += box->start[axis] * stride;
        if (box->count[axis] > 1)
            cursor->stride[kept++] = stride * box->step[axis];
    }
    cursor->data = evaluation->regions[placement->region] + placement->offset +
                   offset * td_dtype_size(node->dtype);
}

/* With no `result`, the program's results go to where they are stored. */
static void run_program(struct evaluation *evaluation, const struct map_program *program,
                        const struct box *box, const struct view *result)
{
    struct traversal traversal;
    traversal.evaluation = evaluation;
    traversal.program = program;
    runner_init(&traversal.runner, evaluation, program);
    traversal.cursors =
        workspace_take(evaluation, (size_t)program->stream_count * sizeof *traversal.cursors);
    traversal.walk = (struct walk){.count = {1}};
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        if (box->count[axis] > 1)
            traversal.walk.count[traversal.walk.rank++] = box->count[axis];
    }

    for (int i = 0; i < program->stream_count; i++) {
        const struct node *node = program->streams[i];
        struct cursor *cursor = &traversal.cursors[i];
        if (i >= program->operand_count && result) {
            point_at_view(cursor, result, box);
        } else if (node->resident) {
            point_at_memory(cursor, evaluation, node, box);
        } else {
            struct box part = operand_box(node, box);
            struct view operand = evaluate_fetch(evaluation, node, &part, 0);
            point_at_view(cursor, &operand, box);
        }
    }
    traverse(&traversal);
}

void evaluate_elementwise(struct evaluation *evaluation, const struct node *node,
                          const struct box *box, const struct view *result)
{
    run_program(evaluation, node->map, box, result);
}

void evaluate_stored_map(struct evaluation *evaluation, const struct map_program *program,
                         const struct box *box)
{
    run_program(evaluation, program, box, NULL);
}
