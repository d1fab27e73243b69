/*
 * filter2d. A band of the input, small enough for the first-level cache, is converted once and
 * given its reflected border, so that the loops over the weights have no special cases. Away from
 * the border, f32 is read where it lies.
 */
#include "daemon/compiler/functions/filter.h"
#include "daemon/exec/operators/window.h"
#include "kernels/image/image.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Bands start and end at multiples of this many columns, to keep stores aligned. */
    COLUMN_UNIT = 16,
    FEWEST_COLUMNS_IN_PLACE = 4 * COLUMN_UNIT,
    /* With narrow vectors, the 3x3 loop walks down each line several times. Rows at multiples of
     * this share a few cache sets. */
    CROWDING_PITCH = 1024,
};

struct filter {
    const float *weights;
    /* If so, bands stay u8 and sums are made in 16-bit lanes. */
    bool is_whole;
    struct whole_weights whole;
};

/* Boxes, binomial blurs, Sobel and Laplace are all whole multiples of their smallest weight. */
static bool find_whole_weights(const float weights[9], struct whole_weights *whole)
{
    const int most_units = INT16_MAX / UINT8_MAX;
    float unit = INFINITY;
    for (int i = 0; i < 9; i++) {
        if (weights[i] != 0 && fabsf(weights[i]) < unit)
            unit = fabsf(weights[i]);
    }
    if (unit < 0x1p-100f || unit > 0x1p100f)
        return false;
    int units = 0;
    for (int i = 0; i < 9; i++) {
        double multiple = (double)weights[i] / unit;
        if (!(fabs(multiple) <= most_units) || multiple != (int)multiple)
            return false;
        whole->multiples[i] = (int16_t)multiple;
        units += abs(whole->multiples[i]);
    }
    whole->unit = unit;
    return units <= most_units;
}

/* Mirrors about the first and the last element, as often as it takes. */
static ptrdiff_t reflect(ptrdiff_t index, ptrdiff_t count)
{
    if (count == 1)
        return 0;
    ptrdiff_t period = 2 * (count - 1);
    index = labs(index);
    if (index >= period)
        index %= period;
    return index < count ? index : period - index;
}

/* The way from an input to its band. */
struct staging {
    /* NULL if the dtype stays. */
    fold_kernel *convert;
    struct rows band;
    ptrdiff_t element_bytes;
    ptrdiff_t source_bytes;
};

/* Copies a pixel of each row to another place in the row. */
static void copy_column(struct rows band, ptrdiff_t rows, ptrdiff_t to, ptrdiff_t from,
                        ptrdiff_t pixel_bytes)
{
    for (ptrdiff_t y = 0; y < rows; y++) {
        char *row = rows_skip(band, y).data;
        if (pixel_bytes == 1)
            row[to] = row[from];
        else if (pixel_bytes == sizeof(float))
            memcpy(row + to * sizeof(float), row + from * sizeof(float), sizeof(float));
        else
            memcpy(row + to * pixel_bytes, row + from * pixel_bytes, (size_t)pixel_bytes);
    }
}

static void copy_rows(const struct window_band *band, ptrdiff_t element_bytes)
{
    for (ptrdiff_t y = 0; y < band->row_count; y++)
        memcpy(rows_skip(band->to, y).data, rows_skip(band->from, y).data,
               (size_t)(band->width * element_bytes));
}

static void stage_band(const struct staging *staging, const struct window_block *part)
{
    ptrdiff_t rows = window_axis_span(&part->y);
    ptrdiff_t columns = window_axis_span(&part->x);
    ptrdiff_t pixel_bytes = part->channels * staging->element_bytes;
    ptrdiff_t first = clamped(part->x.before, 0, columns);
    ptrdiff_t end = lesser(part->x.before + part->x.inputs, columns);
    struct rows to = {staging->band.data + first * pixel_bytes, staging->band.pitch};
    struct rows from = part->from;
    from.data += (first - part->x.before) * part->channels * staging->source_bytes;

    for (ptrdiff_t y = 0; y < rows;) {
        ptrdiff_t source = y - part->y.before;
        ptrdiff_t count = source < 0 ? 1 : clamped(part->y.inputs - source, 1, rows - y);
        struct window_band band = {rows_skip(to, y),
                                   rows_skip(from, reflect(source, part->y.inputs)), count,
                                   (end - first) * part->channels};
        if (staging->convert)
            staging->convert(&(struct fold){band, .taps = 1});
        else
            copy_rows(&band, staging->element_bytes);
        y += count;
    }
    for (ptrdiff_t x = first > 0 ? 0 : end; x < columns; x = x + 1 == first ? end : x + 1) {
        ptrdiff_t mirror = reflect(x - part->x.before, part->x.inputs) + part->x.before;
        copy_column(staging->band, rows, x, mirror, pixel_bytes);
    }
}

static void correlate_to_floats(const struct window_job *job, const struct correlation *correlation)
{
    const struct filter *filter = job->context;
    const struct window_kernels *kernels = job->evaluation->kernels->window;
    if (filter->is_whole)
        kernels->correlate_whole(correlation, &filter->whole);
    else
        kernels->correlate(correlation);
}

static void correlate_to_bytes(const struct window_job *job, struct correlation correlation)
{
    const struct filter *filter = job->context;
    struct evaluation *evaluation = job->evaluation;
    if (filter->is_whole && evaluation->kernels->window->blur(&correlation, &filter->whole))
        return;

    const struct window_band bytes = correlation.band;
    char *top = evaluation->top;
    struct rows *floats = &correlation.band.to;
    floats->pitch = bytes.width * td_dtype_size(TD_F32);
    floats->data =
        workspace_take(evaluation, (size_t)(bytes.row_count * floats->pitch) + WINDOW_SLACK_BYTES);
    correlate_to_floats(job, &correlation);
    for (ptrdiff_t y = 0; y < bytes.row_count; y++) {
        evaluation->kernels->image->round_row(rows_skip(bytes.to, y).data, TD_U8,
                                              rows_skip(*floats, y).data, IMAGE_FLOAT, bytes.width);
    }
    evaluation->top = top;
}

static void correlate(const struct window_job *job, const struct window_block *part,
                      struct rows from)
{
    const struct filter *filter = job->context;
    struct window_band band = {part->to, from, part->y.outputs, part->x.outputs * part->channels};
    struct correlation correlation = {band, part->channels, part->y.size, part->x.size,
                                      .weights = filter->weights};
    if (job->node->dtype == TD_U8) {
        correlate_to_bytes(job, correlation);
        return;
    }
    correlation.streams = window_streams(job, &band);
    correlate_to_floats(job, &correlation);
}

/* The block's columns from `first` to `end`. */
static struct window_block window_columns(const struct window_job *job, struct window_block block,
                                          ptrdiff_t first, ptrdiff_t end)
{
    block.x = window_axis_part(block.x, first, end - first);
    block.to.data += first * block.channels * td_dtype_size(job->node->dtype);
    return block;
}

static void filter_staged(const struct window_job *job, struct window_block rows,
                          struct staging *staging)
{
    ptrdiff_t band_columns = clamped(FILTER_BAND_WIDTH / rows.channels, 1, FILTER_BAND_WIDTH);
    if (band_columns > COLUMN_UNIT)
        band_columns -= band_columns % COLUMN_UNIT;
    for (ptrdiff_t x = 0; x < rows.x.outputs; x += band_columns) {
        struct window_block part = window_columns(job, rows, x, x + band_columns);
        staging->band.pitch = window_axis_span(&part.x) * part.channels * staging->element_bytes;
        stage_band(staging, &part);
        correlate(job, &part, staging->band);
    }
}

/* Whether these rows of windows can read their input in place, but for the columns at the ends. */
static bool reads_in_place(const struct window_job *job, const struct window_block *rows)
{
    const struct window_axis *y = &rows->y;
    bool is_inside = y->before <= 0 && window_axis_span(y) - y->before <= y->inputs;
    bool rereads_lines =
        y->size == 3 && rows->x.size == 3 && job->evaluation->kernels->window->vector_bytes == 16;
    bool crowds_cache = rereads_lines && rows->from.pitch % CROWDING_PITCH == 0;
    return job->node->inputs[0]->dtype == TD_F32 && is_inside && !crowds_cache;
}

static void filter_rows(const struct window_job *job, struct window_block rows,
                        struct staging *staging)
{
    ptrdiff_t first = (rows.x.before + COLUMN_UNIT - 1) / COLUMN_UNIT * COLUMN_UNIT;
    ptrdiff_t end = lesser(rows.x.inputs + rows.x.before - rows.x.size + 1, rows.x.outputs);
    if (end < rows.x.outputs)
        end = end / COLUMN_UNIT * COLUMN_UNIT;
    if (!reads_in_place(job, &rows) || end - first < FEWEST_COLUMNS_IN_PLACE) {
        filter_staged(job, rows, staging);
        return;
    }
    struct window_block inside = window_columns(job, rows, first, end);
    struct rows from = rows_skip(rows.from, -rows.y.before);
    from.data -= inside.x.before * rows.channels * td_dtype_size(TD_F32);
    filter_staged(job, window_columns(job, rows, 0, first), staging);
    correlate(job, &inside, from);
    filter_staged(job, window_columns(job, rows, end, rows.x.outputs), staging);
}

static void filter_block(const struct window_job *job, const struct window_block *block)
{
    const struct filter *filter = job->context;
    const struct window_kernels *kernels = job->evaluation->kernels->window;
    enum td_dtype dtype = job->node->inputs[0]->dtype;
    struct window_sizes sizes = window_block_sizes(block);
    struct staging staging = {
        /* A sum of one tap converts to f32. */
        .convert = filter->is_whole || dtype == TD_F32 ? NULL : kernels->fold_sum[dtype],
        .band.data = workspace_take(job->evaluation, (size_t)filter_band_bytes(job->node, &sizes)),
        .element_bytes = td_dtype_size(filter->is_whole ? TD_U8 : TD_F32),
        .source_bytes = td_dtype_size(dtype),
    };
    for (ptrdiff_t plane = 0; plane < block->planes; plane++) {
        for (ptrdiff_t y = 0; y < block->y.outputs; y += FILTER_BAND_ROWS)
            filter_rows(job, window_rows(window_plane(*block, plane), y, FILTER_BAND_ROWS),
                        &staging);
    }
}

void evaluate_filter(struct evaluation *evaluation, const struct node *node, const struct box *box,
                     const struct view *result)
{
    /* A copy, since the choice of loop depends on values that a client could change. */
    const struct td_shape *shape = &node->inputs[1]->shape;
    struct box whole = box_whole(shape);
    struct view weights = workspace_view(evaluation, TD_F32, shape);
    evaluate_into(evaluation, node->inputs[1], &whole, &weights);

    struct filter filter = {.weights = (const float *)weights.data};
    filter.is_whole = node->inputs[0]->dtype == TD_U8 && shape->size[0] == 3 &&
                      shape->size[1] == 3 && find_whole_weights(filter.weights, &filter.whole);
    window_run(&(struct window_job){evaluation, node, box, filter_block, .context = &filter},
               result);
}
