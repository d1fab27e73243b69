#include "daemon/exec/operators/window.h"

#include "daemon/exec/copy.h"

enum {
    /* Rows of results shorter than this, and than a vector, are worth interleaving. */
    NARROW_ROW_BYTES = 48,
    FEWEST_INTERLEAVED_PLANES = 4,
};

struct window_sizes window_block_sizes(const struct window_block *block)
{
    return (struct window_sizes){
        .channels = (double)block->channels,
        .outputs = {(double)block->y.outputs, (double)block->x.outputs},
        .spans = {(double)window_axis_span(&block->y), (double)window_axis_span(&block->x)},
    };
}

bool window_streams(const struct window_job *job, const struct window_band *band)
{
    size_t row_bytes = (size_t)(band->width * td_dtype_size(job->node->dtype));
    return evaluation_streams_to(job->evaluation, band->to.data) &&
           rows_are_lines(band->to.data, band->to.pitch, row_bytes);
}

/* Narrows one axis of a box of results to the inputs that it needs. */
static struct window_axis reach_inputs(const struct node *node, int side, struct box *box)
{
    const struct window *window = node->parameters;
    const struct window_extent *extent = &window->extents[side];
    int axis = window->height_axis + side;
    int64_t outputs = box->count[axis];
    int64_t first = box->start[axis] * extent->stride - extent->before;
    int64_t end = first + window_span(extent, outputs);
    int64_t inputs = node->inputs[0]->shape.size[axis];
    box->start[axis] = first > 0 ? first : 0;
    box->count[axis] = (end < inputs ? end : inputs) - box->start[axis];
    return (struct window_axis){
        .size = extent->size,
        /* The stride of a lone window means nothing, and a huge one would overflow offsets. */
        .stride = outputs == 1 ? lesser(extent->stride, extent->size) : extent->stride,
        .before = (ptrdiff_t)(box->start[axis] - first),
        .inputs = (ptrdiff_t)box->count[axis],
        .outputs = (ptrdiff_t)outputs,
    };
}

static void compute(const struct window_job *job, const struct window_block *block)
{
    char *top = job->evaluation->top;
    job->compute(job, block);
    job->evaluation->top = top;
}

static bool is_narrow(const struct window_job *job, const struct window_block *block)
{
    ptrdiff_t row_bytes = block->x.outputs * td_dtype_size(job->node->dtype);
    return !job->takes_narrow_planes && block->channels == 1 &&
           block->planes >= FEWEST_INTERLEAVED_PLANES &&
           row_bytes < lesser(NARROW_ROW_BYTES, job->evaluation->kernels->window->vector_bytes) &&
           window_axis_span(&block->y) <= WINDOW_SMALL_PLANE_SIDE &&
           window_axis_span(&block->x) <= WINDOW_SMALL_PLANE_SIDE;
}

/* Planes seen as the channels of one image. */
static struct view as_channels(enum td_dtype dtype, struct rows rows, ptrdiff_t plane_pitch,
                               struct td_shape shape)
{
    int size = td_dtype_size(dtype);
    return (struct view){rows.data, {dtype, shape, {rows.pitch / size, 1, plane_pitch / size}}};
}

/* Gives each plane a lane of its own, so that vectors are full however narrow the planes are. */
static void compute_interleaved(const struct window_job *job, const struct window_block *block)
{
    struct evaluation *evaluation = job->evaluation;
    enum td_dtype from_dtype = job->node->inputs[0]->dtype;
    enum td_dtype to_dtype = job->node->dtype;
    ptrdiff_t batch = WINDOW_INTERLEAVED_BYTES / td_dtype_size(to_dtype);
    char *top = evaluation->top;
    for (ptrdiff_t plane = 0; plane < block->planes; plane += batch) {
        struct window_block part = window_plane(*block, plane);
        part.channels = lesser(batch, block->planes - plane);
        struct td_shape inputs = {3, {part.y.inputs, part.x.inputs, part.channels}};
        struct td_shape outputs = {3, {part.y.outputs, part.x.outputs, part.channels}};
        struct view source = as_channels(from_dtype, part.from, part.from_plane_pitch, inputs);
        struct view target = as_channels(to_dtype, part.to, part.to_plane_pitch, outputs);
        struct view from = workspace_view(evaluation, from_dtype, &inputs);
        struct view to = workspace_view(evaluation, to_dtype, &outputs);
        part.from = (struct rows){from.data, view_pitch(&from, 0)};
        part.to = (struct rows){to.data, view_pitch(&to, 0)};

        evaluation->kernels->copy(&from, &source);
        job->compute(job, &part);
        evaluation->kernels->copy(&target, &to);
        evaluation->top = top;
    }
}

/* Adds to the block the leading axes that step evenly on both sides. Returns how many remain. */
static int gather_planes(struct window_block *block, const struct view *to, const struct view *from,
                         int axes)
{
    for (; axes > 0; axes--) {
        int axis = axes - 1;
        if (to->layout.shape.size[axis] == 1)
            continue;
        if (block->planes == 1) {
            block->to_plane_pitch = view_pitch(to, axis);
            block->from_plane_pitch = view_pitch(from, axis);
        } else if (view_pitch(to, axis) != (int64_t)block->planes * block->to_plane_pitch ||
                   view_pitch(from, axis) != (int64_t)block->planes * block->from_plane_pitch) {
            break;
        }
        block->planes *= (ptrdiff_t)to->layout.shape.size[axis];
    }
    return axes;
}

/* The stride of an axis of one element may be anything. */
static ptrdiff_t row_pitch(const struct view *view, int axis)
{
    return view->layout.shape.size[axis] > 1 ? view_pitch(view, axis) : 0;
}

void window_run(const struct window_job *job, const struct view *result)
{
    const struct node *node = job->node;
    int height_axis = ((const struct window *)node->parameters)->height_axis;
    struct box box = *job->box;
    struct window_block block = {
        .planes = 1,
        .channels = node->packed_axes == 2 ? (ptrdiff_t)box.count[box.rank - 1] : 1,
    };
    block.y = reach_inputs(node, 0, &box);
    block.x = reach_inputs(node, 1, &box);
    struct view input = evaluate_fetch(job->evaluation, node->inputs[0], &box, node->packed_axes);
    block.to.pitch = row_pitch(result, height_axis);
    block.from.pitch = row_pitch(&input, height_axis);

    int outer_axes = gather_planes(&block, result, &input, height_axis);
    int64_t blocks = 1;
    for (int axis = 0; axis < outer_axes; axis++)
        blocks *= box.count[axis];
    for (int64_t i = 0; i < blocks; i++) {
        block.to.data = view_locate(result, outer_axes, i);
        block.from.data = view_locate(&input, outer_axes, i);
        if (is_narrow(job, &block))
            compute_interleaved(job, &block);
        else
            compute(job, &block);
    }
}
