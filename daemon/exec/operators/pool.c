/*
 * maxpool and avgpool, one axis at a time. A band of rows is swept downwards into scratch, whose
 * rows have room at their ends for the padding, and then across, while it is still in the cache.
 */
#include "daemon/compiler/functions/pool.h"
#include "daemon/exec/operators/sweep.h"
#include "daemon/exec/operators/window.h"

struct pool {
    const struct window_kernels *kernels;
    fold_kernel *fold_source;
    fold_kernel *fold_partial;
    ptrdiff_t pixel_bytes;
    struct rows band;
    char *dense;
    char *level;
};

/* Only results are stored afterwards, so this lasts from band to band. */
static void fill_padding(const struct pool *pool, const struct window_block *block, ptrdiff_t rows)
{
    ptrdiff_t end = block->x.before + block->x.inputs;
    struct fold fill = {.band = {pool->band, pool->band, rows, block->x.before * block->channels}};
    pool->fold_partial(&fill);
    fill.band.to.data += end * pool->pixel_bytes;
    fill.band.width = (window_axis_span(&block->x) - end) * block->channels;
    pool->fold_partial(&fill);
}

static void sweep_down(const struct pool *pool, const struct window_block *block, struct rows to)
{
    sweep_windows(&(struct sweep){
        .fold_source = pool->fold_source,
        .fold_partial = pool->fold_partial,
        .to = to,
        .from = block->from,
        .width = block->x.inputs * block->channels,
        .row_bytes = block->x.inputs * pool->pixel_bytes,
        .axis = block->y,
        .level = pool->level,
    });
}

static void sweep_across(const struct pool *pool, const struct window_block *block)
{
    const struct window_axis *x = &block->x;
    ptrdiff_t rows = block->y.outputs;
    ptrdiff_t span = window_axis_span(x);
    struct window_band band = {block->to, pool->band, rows, x->outputs * block->channels};
    if (x->stride == 1 && x->size <= POOL_DIRECT_TAPS) {
        pool->fold_partial(&(struct fold){band, pool->pixel_bytes, .taps = (int)x->size});
        return;
    }

    /* Here each pixel counts as a row. */
    struct sweep sweep = {
        .fold_source = pool->fold_partial,
        .fold_partial = pool->fold_partial,
        .to = {pool->dense, pool->pixel_bytes},
        .from = {pool->band.data, pool->pixel_bytes},
        .width = block->channels,
        .row_bytes = pool->pixel_bytes,
        .axis = {x->size, x->stride, .inputs = span, .outputs = x->outputs},
        .level = pool->level,
    };
    if (pool->pixel_bytes >= pool->kernels->vector_bytes) {
        for (ptrdiff_t row = 0; row < rows; row++) {
            sweep.to.data = rows_skip(block->to, row).data;
            sweep.from.data = rows_skip(pool->band, row).data;
            sweep_windows(&sweep);
        }
        return;
    }

    /* Small pixels: a window at every place in the band, as one long row, and then those wanted. */
    sweep.axis = (struct window_axis){x->size, 1, 0, rows * span, rows * span - x->size + 1};
    sweep_windows(&sweep);
    band.from.data = pool->dense;
    if (x->stride == 1) {
        pool->fold_partial(&(struct fold){band, .taps = 1});
    } else {
        band.width = x->outputs;
        pool->kernels->pick(&band, x->stride, pool->pixel_bytes);
    }
}

/* How many elements an average counts along one side, for an output of the box. */
static float count_taps(const struct window_job *job, int side, ptrdiff_t output)
{
    const struct window *window = job->node->parameters;
    const struct window_extent *extent = &window->extents[side];
    int axis = window->height_axis + side;
    int64_t first = (job->box->start[axis] + output) * extent->stride - extent->before;
    int64_t end = first + extent->size;
    int64_t limit = job->node->inputs[0]->shape.size[axis];
    if (window->count_pad)
        limit += extent->after;
    else if (first < 0)
        first = 0;
    return (float)(int32_t)((end < limit ? end : limit) - first);
}

static float *column_divisors(const struct window_job *job, const struct window_block *block,
                              size_t bytes)
{
    float *divisors = workspace_take(job->evaluation, bytes);
    float *next = divisors;
    for (ptrdiff_t x = 0; x < block->x.outputs; x++) {
        float count = count_taps(job, 1, x);
        for (ptrdiff_t channel = 0; channel < block->channels; channel++)
            *next++ = count;
    }
    return divisors;
}

static void divide_sums(const struct window_job *job, const struct window_block *part,
                        ptrdiff_t first_row, const float *divisors)
{
    for (ptrdiff_t y = 0; y < part->y.outputs;) {
        float count = count_taps(job, 0, first_row + y);
        ptrdiff_t end = y + 1;
        while (end < part->y.outputs && count_taps(job, 0, first_row + end) == count)
            end++;
        job->evaluation->kernels->window->divide(rows_skip(part->to, y), end - y,
                                                 part->x.outputs * part->channels, divisors, count);
        y = end;
    }
}

static void pool_block(const struct window_job *job, const struct window_block *block)
{
    struct evaluation *evaluation = job->evaluation;
    const struct node *node = job->node;
    const struct window_kernels *kernels = evaluation->kernels->window;
    bool averages = node->type->kind == NODE_AVGPOOL;
    fold_kernel *const *folds = averages ? kernels->fold_sum : kernels->fold_max;
    struct window_sizes sizes = window_block_sizes(block);
    struct pool_scratch scratch = pool_scratch(node, &sizes);
    struct pool pool = {
        .kernels = kernels,
        .fold_source = folds[node->inputs[0]->dtype],
        .fold_partial = folds[node->dtype],
        .pixel_bytes = block->channels * td_dtype_size(node->dtype),
    };
    pool.band.data = workspace_take(evaluation, (size_t)scratch.band);
    pool.band.pitch = window_axis_span(&block->x) * pool.pixel_bytes;
    pool.dense = workspace_take(evaluation, (size_t)scratch.dense);
    pool.level = workspace_take(evaluation, (size_t)scratch.level);
    const float *divisors = averages ? column_divisors(job, block, (size_t)scratch.divisors) : NULL;

    ptrdiff_t band_rows = ((ptrdiff_t)scratch.band - WINDOW_SLACK_BYTES) / pool.band.pitch;
    struct rows inside = {pool.band.data + block->x.before * pool.pixel_bytes, pool.band.pitch};
    bool only_down = block->x.size == 1 && block->x.stride == 1;
    fill_padding(&pool, block, band_rows);
    for (ptrdiff_t plane = 0; plane < block->planes; plane++) {
        for (ptrdiff_t y = 0; y < block->y.outputs; y += band_rows) {
            struct window_block part = window_plane(*block, plane);
            part.y = window_axis_part(block->y, y, band_rows);
            part.to = rows_skip(part.to, y);
            sweep_down(&pool, &part, only_down ? part.to : inside);
            if (!only_down)
                sweep_across(&pool, &part);
            if (averages)
                divide_sums(job, &part, y, divisors);
        }
    }
}

static void max3x3_block(const struct window_job *job, const struct window_block *block)
{
    job->evaluation->kernels->window->max3x3(block, job->node->dtype == TD_I8);
}

void evaluate_maxpool(struct evaluation *evaluation, const struct node *node, const struct box *box,
                      const struct view *result)
{
    bool tuned = pool_is_max3x3(node);
    struct window_job job = {evaluation, node, box, tuned ? max3x3_block : pool_block,
                             .takes_narrow_planes = tuned};
    window_run(&job, result);
}

void evaluate_avgpool(struct evaluation *evaluation, const struct node *node, const struct box *box,
                      const struct view *result)
{
    window_run(&(struct window_job){evaluation, node, box, .compute = pool_block}, result);
}
