/*
 * maxpool and avgpool, one axis at a time. A band of rows is swept downwards into scratch, whose
 * rows have room at their ends for the padding, and then across, while it is still in the cache.
 */
#include "daemon/compiler/functions/pool.h"
#include "daemon/exec/copy.h"
#include "daemon/exec/operators/divisors.h"
#include "daemon/exec/operators/sweep.h"
#include "daemon/exec/operators/window.h"

#include <string.h>

struct pool {
    const struct window_kernels *kernels;
    fold_kernel *fold_source;
    fold_kernel *fold_partial;
    enum td_dtype partial_dtype;
    ptrdiff_t pixel_bytes;
    struct rows band;
    char *dense;
    char *level;
    char *sums;
    /* If vertical sums slide: a row of padding, and the last row of them. */
    const char *zeros;
    const char *previous;
    /* For an average. */
    struct divisors divisors;
};

/* A whole number of pixels, and of cache lines if the row is long. */
static ptrdiff_t padded_row_bytes(ptrdiff_t pixels, ptrdiff_t pixel_bytes)
{
    ptrdiff_t unit = POOL_ROW_ALIGNMENT / lesser(pixel_bytes & -pixel_bytes, POOL_ROW_ALIGNMENT);
    return (pixels >= 4 * unit ? (pixels + unit - 1) & -unit : pixels) * pixel_bytes;
}

/* Where vectors that are aligned in the input are aligned in the band too. */
static struct rows place_band(const struct window_job *job, const struct pool *pool,
                              const struct window_block *block, size_t bytes)
{
    uintptr_t element = (uintptr_t)block->from.data / td_dtype_size(job->node->inputs[0]->dtype);
    uintptr_t offset =
        element * td_dtype_size(pool->partial_dtype) - block->x.before * pool->pixel_bytes;
    char *memory = workspace_take(job->evaluation, bytes + POOL_ROW_ALIGNMENT);
    return (struct rows){memory + offset % POOL_ROW_ALIGNMENT,
                         padded_row_bytes(window_axis_span(&block->x), pool->pixel_bytes)};
}

/* Only results are stored afterwards, so this lasts from band to band. */
static void fill_padding(const struct pool *pool, const struct window_block *block, ptrdiff_t rows)
{
    ptrdiff_t end = block->x.before + block->x.inputs;
    struct fold fill = {.band = {pool->band, pool->band, rows, block->x.before * block->channels}};
    pool->fold_partial(&fill);
    fill.band.to.data += end * pool->pixel_bytes;
    fill.band.width = (pool->band.pitch / pool->pixel_bytes - end) * block->channels;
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
        .row_bytes = padded_row_bytes(block->x.inputs, pool->pixel_bytes),
        .axis = block->y,
        .level = pool->level,
    });
}

/* The input's row, or zeros for padding. */
static const char *row_or_zeros(const struct pool *pool, const struct window_block *block,
                                ptrdiff_t row)
{
    return row >= 0 && row < block->y.inputs ? rows_skip(block->from, row).data : pool->zeros;
}

static void slide_down(const struct window_job *job, struct pool *pool,
                       const struct window_block *block, struct rows to)
{
    const struct window_axis *y = &block->y;
    struct slide slide = {
        .width = block->x.inputs * block->channels,
        .is_signed = job->node->inputs[0]->dtype == TD_I8,
        .is_short = pool->partial_dtype != TD_F32,
    };
    for (ptrdiff_t row = 0; row < y->outputs; row++) {
        ptrdiff_t top = row - y->before;
        if (pool->previous) {
            slide.to = rows_skip(to, row).data;
            slide.previous = pool->previous;
            slide.entering = row_or_zeros(pool, block, top + y->size - 1);
            slide.leaving = row_or_zeros(pool, block, top - 1);
            pool->kernels->slide(&slide);
        } else {
            int taps = (int)lesser(top + y->size, y->inputs);
            pool->fold_source(
                &(struct fold){{to, block->from, 1, slide.width}, block->from.pitch, .taps = taps});
        }
        pool->previous = rows_skip(to, row).data;
    }
}

/* Returns where the results are: in the block's own rows, or still in scratch. */
static struct rows sweep_across(const struct window_job *job, const struct pool *pool,
                                const struct window_block *block, struct rows from)
{
    const struct window_axis *x = &block->x;
    ptrdiff_t rows = block->y.outputs;
    ptrdiff_t span = window_axis_span(x);
    struct window_band band = {block->to, from, rows, x->outputs * block->channels};
    if (x->stride == 1 && x->size <= POOL_DIRECT_TAPS) {
        bool streams = job->node->type->kind == NODE_MAXPOOL && window_streams(job, &band);
        pool->fold_partial(
            &(struct fold){band, pool->pixel_bytes, .taps = (int)x->size, .streams = streams});
        return block->to;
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
        return block->to;
    }

    /* Small pixels: a window at every place in the band, as one long row, and then those wanted. */
    ptrdiff_t pixels = (rows - 1) * (from.pitch / pool->pixel_bytes) + span;
    sweep.axis = (struct window_axis){x->size, 1, 0, pixels, pixels - x->size + 1};
    sweep_windows(&sweep);
    band.from.data = pool->dense;
    if (x->stride == 1)
        return band.from;
    band.width = x->outputs;
    pool->kernels->pick(&band, x->stride, pool->pixel_bytes);
    return block->to;
}

static void pool_band(const struct window_job *job, struct pool *pool,
                      const struct window_block *band, ptrdiff_t first_row)
{
    bool averages = job->node->type->kind == NODE_AVGPOOL;
    bool only_down = band->x.size == 1 && band->x.stride == 1;
    struct rows inside = {pool->band.data + band->x.before * pool->pixel_bytes, pool->band.pitch};
    struct rows down = only_down && !averages ? band->to : inside;
    if (pool->zeros)
        slide_down(job, pool, band, down);
    else
        sweep_down(pool, band, down);

    /* The band of a tall window outgrows the cache, so the rest takes it a part at a time. */
    ptrdiff_t part_rows = POOL_BAND_BYTES / pool->band.pitch + 1;
    for (ptrdiff_t y = 0; y < band->y.outputs; y += part_rows) {
        struct window_block part = window_rows(*band, y, part_rows);
        struct window_band results = {part.to, rows_skip(down, y), part.y.outputs,
                                      part.x.outputs * part.channels};
        if (pool->sums)
            part.to = (struct rows){pool->sums, part.x.outputs * pool->pixel_bytes};
        if (!only_down)
            results.from = sweep_across(job, pool, &part, rows_skip(pool->band, y));
        if (averages)
            divisors_apply(job, &pool->divisors, results, pool->partial_dtype, first_row + y);
        else if (results.from.data != results.to.data)
            pool->fold_partial(
                &(struct fold){results, .taps = 1, .streams = window_streams(job, &results)});
    }
}

/* Looking for NaN and -0 costs about as much as it saves on this many maxima of each input. */
static bool has_ordinary_maxima(const struct window_kernels *kernels,
                                const struct window_block *plane)
{
    const ptrdiff_t fewest_maxima = 3;
    return kernels->fold_ordinary_max &&
           (plane->y.size + plane->x.size - 2) / plane->y.stride >= fewest_maxima &&
           kernels->are_ordinary(plane->from, plane->y.inputs, plane->x.inputs * plane->channels);
}

static void choose_folds(const struct node *node, struct pool *pool,
                         const struct window_block *plane)
{
    const struct window_kernels *kernels = pool->kernels;
    fold_kernel *const *folds = kernels->fold_max;
    if (node->type->kind == NODE_AVGPOOL)
        folds = pool->partial_dtype == TD_F32 ? kernels->fold_sum : kernels->fold_short_sum;
    pool->fold_source = folds[node->inputs[0]->dtype];
    pool->fold_partial = folds[pool->partial_dtype];
    if (folds == kernels->fold_max && node->dtype == TD_F32 && has_ordinary_maxima(kernels, plane))
        pool->fold_source = pool->fold_partial = kernels->fold_ordinary_max;
}

static void pool_block(const struct window_job *job, const struct window_block *block)
{
    struct evaluation *evaluation = job->evaluation;
    const struct node *node = job->node;
    struct window_sizes sizes = window_block_sizes(block);
    struct pool_scratch scratch = pool_scratch(node, &sizes);
    struct pool pool = {.kernels = evaluation->kernels->window,
                        .partial_dtype = pool_partial_dtype(node)};
    pool.pixel_bytes = block->channels * td_dtype_size(pool.partial_dtype);
    pool.band = place_band(job, &pool, block, (size_t)scratch.band);
    pool.dense = workspace_take(evaluation, (size_t)scratch.dense);
    pool.level = workspace_take(evaluation, (size_t)scratch.level);
    if (scratch.sums > 0)
        pool.sums = workspace_take(evaluation, (size_t)scratch.sums);
    if (scratch.zeros > 0)
        pool.zeros =
            memset(workspace_take(evaluation, (size_t)scratch.zeros), 0, (size_t)scratch.zeros);
    if (node->type->kind == NODE_AVGPOOL)
        pool.divisors = divisors_of_columns(job, block);

    ptrdiff_t band_rows = ((ptrdiff_t)scratch.band - WINDOW_SLACK_BYTES) / pool.band.pitch;
    /* Maxima are quickest two rows at a time. */
    if (band_rows < block->y.outputs)
        band_rows -= band_rows % 2;
    for (ptrdiff_t index = 0; index < block->planes; index++) {
        struct window_block plane = window_plane(*block, index);
        choose_folds(node, &pool, &plane);
        if (index == 0)
            fill_padding(&pool, block, band_rows);
        pool.previous = NULL;
        for (ptrdiff_t y = 0; y < block->y.outputs; y += band_rows) {
            struct window_block part = window_rows(plane, y, band_rows);
            pool_band(job, &pool, &part, y);
        }
    }
}

static void max3x3_block(const struct window_job *job, const struct window_block *block)
{
    bool streams = evaluation_streams_to(job->evaluation, block->to.data);
    if (!job->evaluation->kernels->window->max3x3(block, job->node->dtype == TD_I8, streams))
        pool_block(job, block);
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
