/*
 * Brings every reduction into a form that the kernels know: down the columns of a matrix whose rows
 * fill a vector, or along contiguous elements.
 *
 * A strip is a stack of blocks, [planes, blocks, rows, columns]. Long rows are reduced where they
 * lie. Many short rows, as in [N, 3], are folded into fewer and longer ones. A few short rows, as
 * in [H, W, 3] over its last axis, are transposed so that the blocks lie side by side. Only folding
 * changes the order of a sum, and the node's shape alone decides on that.
 */
#include "daemon/compiler/functions/reduction.h"
#include "daemon/exec/evaluate.h"

enum {
    /* A larger input is unlikely to be in a core's own caches. */
    CACHED_BYTES = 256 * 1024,
};

struct step {
    enum reduction reduction;
    /* The node's, however few columns a tile has. */
    int64_t inner;
    uint32_t first_index;
    uint32_t index_step;
    /* Which plane of a pair the result starts with. */
    int first_plane;
    bool prefetches;
    /* For deviations: a row for each block. */
    const struct view *centres;
};

static int64_t size_of(const struct view *view, int axis)
{
    return view->layout.shape.size[axis];
}

static void run_kernel(const struct evaluation *evaluation, struct step step, const struct view *to,
                       const struct view *from, const float *centres)
{
    struct reduce_job job = {
        .matrices = (ptrdiff_t)size_of(from, AXIS_OUTER),
        .from_matrix_pitch = view_pitch(from, AXIS_OUTER),
        .to_matrix_pitch = view_pitch(to, AXIS_OUTER),
        .centres = centres,
        .rows = (ptrdiff_t)size_of(from, AXIS_LENGTH),
        .row_pitch = view_pitch(from, AXIS_LENGTH),
        .columns = (ptrdiff_t)size_of(from, AXIS_INNER),
        .first_index = step.first_index,
        .index_step = step.index_step,
        .prefetches = step.prefetches && !workspace_holds(evaluation, from->data),
    };
    for (int plane = 0; plane < size_of(from, AXIS_PLANE); plane++)
        job.from[plane] = from->data + plane * view_pitch(from, AXIS_PLANE);
    for (int plane = 0; plane < size_of(to, AXIS_PLANE); plane++)
        job.to[step.first_plane + plane] = to->data + plane * view_pitch(to, AXIS_PLANE);
    evaluation->kernels->reduce->reduce[step.reduction][from->layout.dtype](&job);
}

/* Blocks that lie side by side, as one block of `columns` columns. */
static struct view as_one_block(struct view view, int64_t columns)
{
    view.layout.shape.size[AXIS_OUTER] = 1;
    view.layout.shape.size[AXIS_INNER] = columns;
    return view;
}

/* Room for blocks side by side. A kernel may run on past the last column of each plane. */
static struct view take_side_by_side(struct evaluation *evaluation, const struct view *like)
{
    struct view view = *like;
    int64_t *stride = view.layout.stride;
    stride[AXIS_INNER] = 1;
    stride[AXIS_OUTER] = size_of(like, AXIS_INNER);
    stride[AXIS_LENGTH] = size_of(like, AXIS_OUTER) * stride[AXIS_OUTER];
    stride[AXIS_PLANE] = size_of(like, AXIS_LENGTH) * stride[AXIS_LENGTH] + REDUCE_LEAST_ROW_BYTES;
    view.data = workspace_take(evaluation,
                               (size_t)(size_of(like, AXIS_PLANE) * view_pitch(&view, AXIS_PLANE)));
    return view;
}

static bool lies_side_by_side(const struct view *view)
{
    return view_is_packed(view, 1) &&
           (size_of(view, AXIS_OUTER) == 1 ||
            view->layout.stride[AXIS_OUTER] == size_of(view, AXIS_INNER));
}

/*
 * Short rows in the workspace can be read where they lie, with most lanes idle. That beats moving
 * them side by side, unless a vector transpose would do the moving.
 */
static bool reads_short_rows(const struct evaluation *evaluation, const struct view *from)
{
    bool transposes_well = size_of(from, AXIS_INNER) == 1 && size_of(from, AXIS_OUTER) >= 4;
    return workspace_holds(evaluation, from->data) && view_is_packed(from, 1) && !transposes_well &&
           (size_of(from, AXIS_LENGTH) >= 8 || size_of(from, AXIS_OUTER) < 4);
}

/* One for each column of each block. A folded row has several rows of centres side by side. */
static const float *lay_out_centres(struct evaluation *evaluation, struct view centres,
                                    const struct view *from)
{
    struct td_layout *layout = &centres.layout;
    if (size_of(&centres, AXIS_OUTER) == 1)
        layout->stride[AXIS_OUTER] = 0;
    layout->shape.size[AXIS_OUTER] = size_of(from, AXIS_OUTER);
    layout->stride[AXIS_LENGTH] = 0;
    layout->shape.size[AXIS_LENGTH] = size_of(from, AXIS_INNER) / size_of(&centres, AXIS_INNER);

    struct view laid_out = workspace_view(evaluation, TD_F32, &layout->shape);
    evaluation->kernels->copy(&laid_out, &centres);
    /* A kernel may run on past the last. */
    workspace_take(evaluation, REDUCE_LEAST_ROW_BYTES);
    return (const float *)laid_out.data;
}

static void reduce_unfolded(struct evaluation *evaluation, struct step step, const struct view *to,
                            const struct view *from)
{
    const float *centres = step.centres ? lay_out_centres(evaluation, *step.centres, from) : NULL;
    int size = td_dtype_size(reduction_lane_dtype(step.reduction, from->layout.dtype));
    int64_t least_columns = REDUCE_LEAST_ROW_BYTES / size;
    bool runs_along = step.inner == 1 && view_pitch(from, AXIS_LENGTH) == size &&
                      reduction_runs_along(step.reduction, size, size_of(from, AXIS_LENGTH));
    if (runs_along || size_of(from, AXIS_INNER) >= least_columns) {
        run_kernel(evaluation, step, to, from, centres);
        return;
    }

    char *top = evaluation->top;
    int64_t columns = size_of(from, AXIS_OUTER) * size_of(from, AXIS_INNER);
    bool runs_over = columns < least_columns;
    struct view input = *from;
    if (!runs_over && lies_side_by_side(from)) {
        input = as_one_block(input, columns);
    } else if (reads_short_rows(evaluation, from)) {
        runs_over = true;
    } else {
        input = take_side_by_side(evaluation, from);
        evaluation->kernels->copy(&input, from);
        input = as_one_block(input, columns);
    }

    struct view result = *to;
    if (runs_over || !lies_side_by_side(to))
        result = take_side_by_side(evaluation, to);
    run_kernel(evaluation, step, &result, &input, centres);
    if (result.data != to->data)
        evaluation->kernels->copy(to, &result);
    evaluation->top = top;
}

/* `rows * lanes` packed rows from `start`, as `rows` rows. */
static struct view fold(struct view view, int64_t start, int64_t rows, int lanes)
{
    view = view_slice(view, AXIS_LENGTH, start, rows);
    view.layout.shape.size[AXIS_INNER] *= lanes;
    view.layout.stride[AXIS_INNER] = 1;
    view.layout.stride[AXIS_LENGTH] = size_of(&view, AXIS_INNER);
    return view;
}

static void reduce_blocks(struct evaluation *evaluation, struct step step, const struct view *to,
                          const struct view *from);

static void merge_lanes(struct evaluation *evaluation, struct step step, const struct view *to,
                        const struct view *lanes)
{
    if (!reduction_gives_twins(step.reduction)) {
        step.reduction = reduction_merger(step.reduction, 0);
        reduce_blocks(evaluation, step, to, lanes);
        return;
    }
    for (int i = 0; i < size_of(to, AXIS_PLANE); i++) {
        int plane = step.first_plane + i;
        struct step merger = {reduction_merger(step.reduction, plane), .inner = step.inner};
        struct view result = view_slice(*to, AXIS_PLANE, i, 1);
        struct view input = view_slice(*lanes, AXIS_PLANE, plane, 1);
        reduce_blocks(evaluation, merger, &result, &input);
    }
}

static void reduce_blocks(struct evaluation *evaluation, struct step step, const struct view *to,
                          const struct view *from)
{
    int64_t length = size_of(from, AXIS_LENGTH);
    int lanes = reduction_lanes(step.reduction, from->layout.dtype, length, step.inner);
    if (lanes == 1) {
        reduce_unfolded(evaluation, step, to, from);
        return;
    }

    char *top = evaluation->top;
    int64_t rows = length / lanes;
    int64_t left_over = length % lanes;
    struct td_shape shape = from->layout.shape;
    shape.size[AXIS_PLANE] = reduction_result_planes(step.reduction);
    shape.size[AXIS_LENGTH] = lanes + left_over;
    struct view partials = workspace_view(evaluation, to->layout.dtype, &shape);
    struct step down = {.reduction = step.reduction,
                        .index_step = step.index_step * lanes,
                        .prefetches = step.prefetches,
                        .centres = step.centres};

    /*
     * Rows left over become lanes of their own. They are the end of one more folded row, which
     * overlaps the one before; the results of that overlap are then overwritten.
     */
    if (left_over > 0) {
        struct step last = down;
        last.first_index = (uint32_t)(rows - 1) * down.index_step;
        struct view last_row = fold(*from, length - lanes, 1, lanes);
        struct view last_lanes = fold(partials, left_over, 1, lanes);
        reduce_unfolded(evaluation, last, &last_lanes, &last_row);
    }
    struct view folded = fold(*from, 0, rows, lanes);
    struct view first_lanes = fold(partials, 0, 1, lanes);
    reduce_unfolded(evaluation, down, &first_lanes, &folded);

    merge_lanes(evaluation, step, to, &partials);
    evaluation->top = top;
}

/* `count` runs of `length` rows of a view that has one block, as that many blocks. */
static struct view cut_blocks(struct view view, int64_t start, int64_t count, int64_t length)
{
    view = view_slice(view, AXIS_LENGTH, start, length);
    view.layout.shape.size[AXIS_OUTER] = count;
    view.layout.stride[AXIS_OUTER] = view.layout.stride[AXIS_LENGTH] * length;
    return view;
}

static void reduce_strip(struct evaluation *evaluation, struct step step, int64_t block,
                         const struct view *to, const struct view *from)
{
    int64_t length = size_of(from, AXIS_LENGTH);
    if (length <= block) {
        reduce_blocks(evaluation, step, to, from);
        return;
    }
    int64_t whole = length / block;
    struct view blocks = cut_blocks(*from, 0, whole, block);
    struct view results = cut_blocks(*to, 0, whole, 1);
    reduce_blocks(evaluation, step, &results, &blocks);
    if (length % block != 0) {
        blocks = cut_blocks(*from, whole * block, 1, length % block);
        results = cut_blocks(*to, whole, 1, 1);
        reduce_blocks(evaluation, step, &results, &blocks);
    }
}

/* Computes the part of the box that starts `at` along each axis and has at most `piece` there. */
static void reduce_piece(struct evaluation *evaluation, const struct node *node,
                         const struct box *box, const int64_t *at, const int64_t *piece,
                         struct view result)
{
    const struct reduce_parameters *parameters = node->parameters;
    const struct node *input = node->inputs[0];
    struct box strip = box_whole(&input->shape);
    for (int axis = AXIS_OUTER; axis <= AXIS_INNER; axis++) {
        int64_t left = box->count[axis] - at[axis];
        result = view_slice(result, axis, at[axis], left < piece[axis] ? left : piece[axis]);
        int64_t scale = axis == AXIS_LENGTH ? parameters->block : 1;
        strip.start[axis] = (box->start[axis] + at[axis]) * scale;
        strip.count[axis] -= strip.start[axis];
        if (strip.count[axis] > size_of(&result, axis) * scale)
            strip.count[axis] = size_of(&result, axis) * scale;
    }

    struct step step = {
        .reduction = parameters->reduction,
        .inner = input->shape.size[AXIS_INNER],
        .index_step = (uint32_t)parameters->span,
        .first_plane = (int)box->start[AXIS_PLANE],
        .prefetches = td_shape_elements(&input->shape) * td_dtype_size(input->dtype) > CACHED_BYTES,
    };
    char *top = evaluation->top;
    struct view from = evaluate_fetch(evaluation, input, &strip, reduction_packed_axes(node));
    struct view centres;
    if (parameters->reduction == REDUCE_DEVIATIONS) {
        struct box centres_box = reduction_centres_box(strip);
        centres = evaluate_fetch(evaluation, node->inputs[1], &centres_box, 0);
        step.centres = &centres;
    }
    reduce_strip(evaluation, step, parameters->block, &result, &from);
    evaluation->top = top;
}

static void round_totals(struct evaluation *evaluation, const struct node *node,
                         const struct box *box, const struct view *result)
{
    const struct reduce_parameters *parameters = node->parameters;
    struct box pairs = *box;
    pairs.count[AXIS_PLANE] = 2;
    struct view totals = evaluate_fetch(evaluation, node->inputs[0], &pairs, REDUCTION_RANK - 1);
    const void *high = totals.data + view_pitch(&totals, AXIS_PLANE);
    evaluation->kernels->reduce->round_totals((float *)result->data, (const int32_t *)totals.data,
                                              high, (ptrdiff_t)box_elements(box), parameters->span,
                                              parameters->divisor);
}

void evaluate_reduce(struct evaluation *evaluation, const struct node *node, const struct box *box,
                     const struct view *result)
{
    const struct reduce_parameters *parameters = node->parameters;
    if (parameters->divisor != 0) {
        round_totals(evaluation, node, box, result);
        return;
    }

    struct box strip = reduction_strip(node, box);
    int64_t *piece = strip.count;
    piece[AXIS_LENGTH] = (piece[AXIS_LENGTH] + parameters->block - 1) / parameters->block;
    int64_t at[REDUCTION_RANK] = {0};
    while (at[AXIS_PLANE] == 0) {
        reduce_piece(evaluation, node, box, at, piece, *result);
        int axis = AXIS_INNER;
        for (; axis > AXIS_PLANE && at[axis] + piece[axis] >= box->count[axis]; axis--)
            at[axis] = 0;
        at[axis] += piece[axis];
    }
}
