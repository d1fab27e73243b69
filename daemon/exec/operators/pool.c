/*
 * maxpool and avgpool, one axis at a time. A band of rows is swept downwards into scratch, whose
 * rows have room at their ends for the padding, and then across, while it is still in the cache.
 */
#include "daemon/compiler/functions/pool.h"
#include "daemon/exec/operators/sweep.h"
#include "daemon/exec/operators/window.h"

#include <string.h>

struct pool {
    const struct window_kernels *kernels;
    fold_kernel *fold_source;
    fold_kernel *fold_partial;
    ptrdiff_t pixel_bytes;
    struct rows band;
    char *dense;
    char *level;
    /* For an average, how many columns each window has: one count for all, or 1 and a row of them.
     */
    int32_t column_count;
    float *column_counts;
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

static void sweep_across(const struct pool *pool, const struct window_block *block,
                         struct rows from)
{
    const struct window_axis *x = &block->x;
    ptrdiff_t rows = block->y.outputs;
    ptrdiff_t span = window_axis_span(x);
    struct window_band band = {block->to, from, rows, x->outputs * block->channels};
    if (x->stride == 1 && x->size <= POOL_DIRECT_TAPS) {
        pool->fold_partial(&(struct fold){band, pool->pixel_bytes, .taps = (int)x->size});
        return;
    }

    /* Here each pixel counts as a row. */
    struct sweep sweep = {
        .fold_source = pool->fold_partial,
        .fold_partial = pool->fold_partial,
        .to = {pool->dense, pool->pixel_bytes},
        .from = {from.data, pool->pixel_bytes},
        .width = block->channels,
        .row_bytes = pool->pixel_bytes,
        .axis = {x->size, x->stride, .inputs = span, .outputs = x->outputs},
        .level = pool->level,
    };
    if (pool->pixel_bytes >= pool->kernels->vector_bytes) {
        for (ptrdiff_t row = 0; row < rows; row++) {
            sweep.to.data = rows_skip(block->to, row).data;
            sweep.from.data = rows_skip(from, row).data;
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

/* Neighbouring outputs along one side, whose averages count the same number of elements. */
struct run {
    ptrdiff_t length;
    int32_t count;
};

/* The run from this output of the box: one window at a border, or all those up to the far border.
 */
static struct run run_from(const struct window_job *job, int side, ptrdiff_t output, ptrdiff_t most)
{
    const struct window *window = job->node->parameters;
    const struct window_extent *extent = &window->extents[side];
    int axis = window->height_axis + side;
    int64_t lowest = window->count_pad ? -extent->before : 0;
    int64_t limit =
        job->node->inputs[0]->shape.size[axis] + (window->count_pad ? extent->after : 0);
    int64_t first = (job->box->start[axis] + output) * extent->stride - extent->before;
    int64_t end = first + extent->size;
    if (first < lowest || end > limit) {
        int64_t count = (end < limit ? end : limit) - (first > lowest ? first : lowest);
        return (struct run){1, (int32_t)count};
    }
    uint32_t length = (uint32_t)(limit - end) / (uint32_t)extent->stride + 1;
    return (struct run){length < (size_t)most ? (ptrdiff_t)length : most, extent->size};
}

/* Each copy doubles what is there. */
static void fill_floats(float *to, float value, ptrdiff_t count)
{
    to[0] = value;
    for (ptrdiff_t done = 1; done < count; done *= 2)
        memcpy(to + done, to, (size_t)lesser(done, count - done) * sizeof *to);
}

static void count_columns(const struct window_job *job, const struct window_block *block,
                          struct pool *pool)
{
    struct run run = run_from(job, 1, 0, block->x.outputs);
    if (run.length == block->x.outputs) {
        pool->column_count = run.count;
        return;
    }
    pool->column_count = 1;
    pool->column_counts = workspace_take(
        job->evaluation, (size_t)(block->x.outputs * pool->pixel_bytes) + WINDOW_SLACK_BYTES);
    for (ptrdiff_t x = 0; x < block->x.outputs; x += run.length) {
        run = run_from(job, 1, x, block->x.outputs - x);
        fill_floats(pool->column_counts + x * block->channels, (float)run.count,
                    run.length * block->channels);
    }
}

static void divide_sums(const struct window_job *job, const struct pool *pool,
                        const struct window_block *part, ptrdiff_t first_row)
{
    for (ptrdiff_t y = 0; y < part->y.outputs;) {
        struct run run = run_from(job, 0, first_row + y, part->y.outputs - y);
        pool->kernels->divide(rows_skip(part->to, y), run.length, part->x.outputs * part->channels,
                              pool->column_counts, run.count * pool->column_count);
        y += run.length;
    }
}

static void pool_band(const struct window_job *job, const struct pool *pool,
                      const struct window_block *band, ptrdiff_t first_row)
{
    bool only_down = band->x.size == 1 && band->x.stride == 1;
    struct rows inside = {pool->band.data + band->x.before * pool->pixel_bytes, pool->band.pitch};
    sweep_down(pool, band, only_down ? band->to : inside);

    /* The band of a tall window outgrows the cache, so the rest takes it a part at a time. */
    ptrdiff_t part_rows = POOL_BAND_BYTES / pool->band.pitch + 1;
    for (ptrdiff_t y = 0; y < band->y.outputs; y += part_rows) {
        struct window_block part = window_rows(*band, y, part_rows);
        if (!only_down)
            sweep_across(pool, &part, rows_skip(pool->band, y));
        if (job->node->type->kind == NODE_AVGPOOL)
            divide_sums(job, pool, &part, first_row + y);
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
    if (averages)
        count_columns(job, block, &pool);

    ptrdiff_t band_rows = ((ptrdiff_t)scratch.band - WINDOW_SLACK_BYTES) / pool.band.pitch;
    fill_padding(&pool, block, band_rows);
    for (ptrdiff_t plane = 0; plane < block->planes; plane++) {
        for (ptrdiff_t y = 0; y < block->y.outputs; y += band_rows) {
            struct window_block part = window_rows(window_plane(*block, plane), y, band_rows);
            pool_band(job, &pool, &part, y);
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
