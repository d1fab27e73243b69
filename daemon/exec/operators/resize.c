/*
 * Computes a box of a resize in chunks of columns, and each chunk in strips of rows. A result row
 * passes through up to four steps, in buffers that stay in the first-level cache:
 *
 *   gather the columns that have weight -> blend the rows -> blend the columns -> round
 *
 * The gather only moves pixels, so it may as well come before a colour conversion as after it.
 */
#include "daemon/compiler/functions/resize.h"

#include "daemon/exec/operators/resize_tables.h"
#include "daemon/exec/operators/yuv.h"

#include <string.h>

/* One chunk of a box. */
struct job {
    const struct image_kernels *kernels;
    const struct resize_parameters *resize;
    const struct node *input;
    enum td_dtype dtype;
    bool gathers_yuv;
    struct resize_chunk chunk;
    const struct resize_tables *tables;
    /* The source columns that it spans. */
    int64_t first_column;
    ptrdiff_t source_columns;

    /* As in struct resize_buffers. */
    struct image_taps *taps;
    char *gathered;
    uint8_t *samples;
    char *blended;
    char *unrounded;
};

/* The source rows of a strip, in one plane: pixels, or the samples to convert into them. */
struct strip {
    int64_t first_row;
    const char *pixels;
    ptrdiff_t pitch;
    struct yuv_strip yuv;
    /* From one result's rows to the next's, if they are worth prefetching. */
    ptrdiff_t rows_ahead;
};

/* Every column's first tap, and then any second ones. */
static void gather_row(const struct job *job, char *to, const struct strip *strip, ptrdiff_t row)
{
    const struct resize_tables *tables = job->tables;
    ptrdiff_t taps = (ptrdiff_t)job->chunk.axis.taps;
    ptrdiff_t bytes = (ptrdiff_t)tables->gather[0].count * tables->gather[0].size;
    if (!job->gathers_yuv) {
        for (int tap = 0; tap < taps; tap++) {
            job->kernels->gather(to + tap * bytes, strip->pixels + row * strip->pitch,
                                 &tables->gather[tap]);
        }
        return;
    }

    const struct yuv_parameters *yuv = job->input->parameters;
    struct yuv_row source = yuv_strip_row(&strip->yuv, row);
    uint8_t *y = job->samples;
    uint8_t *u = y + taps * bytes;
    uint8_t *v = u + taps * bytes;
    for (int tap = 0; tap < taps; tap++) {
        job->kernels->gather(y + tap * bytes, source.y, &tables->gather[tap]);
        job->kernels->gather(u + tap * bytes, source.u, &tables->chroma[tap]);
        job->kernels->gather(v + tap * bytes, source.v, &tables->chroma[tap]);
    }
    struct yuv_row samples = {.packing = YUV_444, .y = y, .u = u, .v = v};
    job->kernels->yuv_to_rgb((uint8_t *)to, &samples, &yuv->matrix, 0, taps * bytes);
}

static inline void copy_sized_pixels(const struct job *job, char *to, ptrdiff_t pitch,
                                     const struct strip *strip, int64_t first, ptrdiff_t count,
                                     size_t bytes)
{
    const struct image_axis rows = job->resize->rows;
    const struct image_taps *taps = job->taps;
    int64_t first_column = job->first_column;
    int columns = job->chunk.count;
    for (ptrdiff_t y = 0; y < count; y++, to += pitch) {
        ptrdiff_t row = (ptrdiff_t)(image_axis_taps(&rows, first + y).first - strip->first_row);
        const char *from = strip->pixels + row * strip->pitch;
        for (int i = 0; i < columns; i++)
            memcpy(to + i * bytes, from + (size_t)(taps[i].first - first_column) * bytes, bytes);
    }
}

static void copy_pixels(const struct job *job, char *to, ptrdiff_t pitch, const struct strip *strip,
                        int64_t first, ptrdiff_t count)
{
    size_t bytes = (size_t)job->chunk.channels * job->chunk.element_size;
    if (bytes == 1)
        copy_sized_pixels(job, to, pitch, strip, first, count, 1);
    else if (bytes == 2)
        copy_sized_pixels(job, to, pitch, strip, first, count, 2);
    else if (bytes == 3)
        copy_sized_pixels(job, to, pitch, strip, first, count, 3);
    else if (bytes == 4)
        copy_sized_pixels(job, to, pitch, strip, first, count, 4);
    else
        copy_sized_pixels(job, to, pitch, strip, first, count, bytes);
}

static void blend_rows(const struct job *job, const struct strip *strip,
                       const struct image_taps *taps)
{
    const struct resize_chunk *chunk = &job->chunk;
    ptrdiff_t row = (ptrdiff_t)(taps->first - strip->first_row);
    if (chunk->gathers_columns) {
        ptrdiff_t elements = (ptrdiff_t)chunk->axis.taps * chunk->count * chunk->channels;
        struct image_rows gathered = {job->gathered, job->input->dtype,
                                      .pitch = elements * chunk->element_size};
        for (int i = 0; i < taps->count; i++)
            gather_row(job, job->gathered + i * gathered.pitch, strip, row + i);
        job->kernels->blend_rows(job->blended, chunk->precision, &gathered, taps, elements);
        return;
    }
    struct image_rows rows = {strip->pixels + row * strip->pitch, job->input->dtype, strip->pitch,
                              strip->rows_ahead * strip->pitch};
    if (job->resize->column_width == 2) {
        job->kernels->blend_row_pairs(job->blended, &rows, taps, job->source_columns);
    } else {
        job->kernels->blend_rows(job->blended, chunk->precision, &rows, taps,
                                 job->source_columns * chunk->channels);
    }
}

static void compute_row(const struct job *job, char *to, const struct strip *strip,
                        const struct image_taps *taps)
{
    enum image_precision precision = job->chunk.precision;
    bool wide = job->resize->wide_pixels;
    if (job->resize->copies) {
        gather_row(job, to, strip, (ptrdiff_t)(taps->first - strip->first_row));
        return;
    }

    blend_rows(job, strip, taps);
    const struct resize_chunk *chunk = &job->chunk;
    bool is_final = precision == IMAGE_FIXED || (precision == IMAGE_FLOAT && job->dtype == TD_F32);
    char *row = is_final ? to : job->unrounded;
    if (wide)
        job->kernels->blend_pixels(row, job->blended, job->taps, chunk->count, chunk->channels);
    else
        job->kernels->blend_columns(row, job->blended, &job->tables->columns);
    if (!is_final) {
        job->kernels->round_row(to, job->dtype, row, precision,
                                (ptrdiff_t)chunk->count * chunk->channels);
    }
}

static void compute_rows(const struct job *job, char *to, ptrdiff_t pitch, struct strip strip,
                         int64_t first, int64_t count)
{
    struct image_walk walk = image_walk_from(&job->resize->rows, first);
    struct image_taps next = image_walk_taps(&walk);
    size_t bytes = (size_t)job->chunk.count * job->chunk.channels * td_dtype_size(job->dtype);
    int64_t copied_row = -1;
    for (ptrdiff_t i = 0; i < count; i++) {
        struct image_taps taps = next;
        /* Past the last row, these taps only aim a prefetch. */
        image_walk_on(&walk);
        next = image_walk_taps(&walk);
        strip.rows_ahead = job->input->resident ? (ptrdiff_t)(next.first - taps.first) : 0;
        char *row = to + i * pitch;
        if (taps.count == 1 && taps.first == copied_row)
            memcpy(row, row - pitch, bytes);
        else
            compute_row(job, row, &strip, &taps);
        copied_row = taps.count == 1 ? taps.first : -1;
    }
}

/* `result` is the strip's part of the box, and `plane` counts along the axes before its rows. */
static void compute_plane(struct job *job, const struct strip *strip, const struct box *box,
                          const struct view *result, int64_t plane)
{
    const struct resize_parameters *resize = job->resize;
    int h = resize->height_axis;
    char *to = view_locate(result, h, plane);
    ptrdiff_t pitch = view_pitch(result, h);
    ptrdiff_t rows = (ptrdiff_t)box->count[h];
    if (resize->copies_pixels) {
        copy_pixels(job, to, pitch, strip, box->start[h], rows);
        return;
    }
    struct image_squares squares = {
        .to = (uint8_t *)to,
        .from = (const uint8_t *)strip->pixels,
        .to_pitch = pitch,
        .from_pitch = strip->pitch,
        .rows = rows,
        .columns = job->chunk.count,
        .dtype = job->dtype,
        .channels = job->chunk.channels,
        .side = resize->square_side,
    };
    if (squares.side && job->kernels->average_squares(&squares))
        return;
    /* Only now: the strip's fetch may have run another resize. */
    if (plane == 0 && !resize->wide_pixels)
        job->tables = resize_tables_for(job->kernels, &job->chunk, job->taps);
    compute_rows(job, to, pitch, *strip, box->start[h], rows);
}

/* Sets one axis of `source` to what has weight in `count` results from `start`. */
static void reach(const struct image_axis *axis, int64_t start, int64_t count, int64_t *first,
                  int64_t *source_count)
{
    struct image_taps last = image_axis_taps(axis, start + count - 1);
    *first = image_axis_taps(axis, start).first;
    *source_count = last.first + last.count - *first;
}

static void compute_strip(struct evaluation *evaluation, struct job *job, const struct box *box,
                          const struct view *result)
{
    const struct resize_parameters *resize = job->resize;
    int h = resize->height_axis;
    struct strip strip = {0};
    struct box source = *box;
    reach(&resize->rows, box->start[h], box->count[h], &strip.first_row, &source.count[h]);
    source.start[h] = resize->top + strip.first_row;
    source.start[h + 1] = resize->left + job->first_column * resize->column_width;
    source.count[h + 1] = (int64_t)job->source_columns * resize->column_width;

    struct view pixels = {0};
    if (job->gathers_yuv)
        strip.yuv = yuv_fetch(evaluation, job->input, &source);
    else
        pixels = evaluate_fetch(evaluation, job->input, &source, box->rank - h - 1);

    int64_t planes = 1;
    for (int axis = 0; axis < h; axis++)
        planes *= box->count[axis];
    strip.pitch = view_pitch(&pixels, h);
    for (int64_t plane = 0; plane < planes; plane++) {
        strip.pixels = view_locate(&pixels, h, plane);
        compute_plane(job, &strip, box, result, plane);
    }
}

/* Whether a fetch takes no time or workspace, however many rows it asks for. */
static bool fetch_is_free(const struct evaluation *evaluation, const struct node *node,
                          int packed_axes)
{
    if (!node->resident)
        return false;
    struct box whole = box_whole(&node->shape);
    struct view view = evaluate_placement(evaluation, node->dtype, &node->placement, &whole);
    return view_is_packed(&view, packed_axes);
}

static bool source_is_free(const struct evaluation *evaluation, const struct job *job,
                           const struct node *node)
{
    const struct node *input = job->input;
    if (job->gathers_yuv) {
        return fetch_is_free(evaluation, input->inputs[0], 1) &&
               fetch_is_free(evaluation, input->inputs[input->input_count - 1], 1);
    }
    return fetch_is_free(evaluation, input, node->packed_axes);
}

static void prepare_chunk(struct evaluation *evaluation, struct job *job, const struct node *node,
                          int64_t start, int64_t count)
{
    const struct resize_parameters *resize = job->resize;
    int64_t source_columns;
    reach(&resize->columns, start, count, &job->first_column, &source_columns);
    job->source_columns = (ptrdiff_t)source_columns;
    job->chunk.start = start;
    job->chunk.count = (int32_t)count;
    if (job->gathers_yuv) {
        const struct yuv_parameters *yuv = job->input->parameters;
        job->chunk.luma_step = yuv_luma_step(yuv->packing);
        job->chunk.chroma_step = yuv_chroma_step(yuv->packing);
        job->chunk.skip = (int32_t)((resize->left + job->first_column) % 2);
    }

    struct resize_buffers bytes = resize_buffers(node, count, source_columns, job->chunk.channels);
    job->taps = workspace_take(evaluation, bytes.taps);
    job->gathered = workspace_take(evaluation, bytes.gathered);
    job->samples = workspace_take(evaluation, bytes.samples);
    job->blended = workspace_take(evaluation, bytes.blended);
    job->unrounded = workspace_take(evaluation, bytes.unrounded);
    if (resize->wide_pixels || resize->copies_pixels)
        resize_list_taps(&job->chunk, job->taps);
}

/* Narrows a box and its result to the piece of an axis that starts `at` from the box's start. */
static struct view cut(struct box *piece, const struct box *box, const struct view *result,
                       int axis, int64_t at, int64_t most)
{
    *piece = *box;
    piece->start[axis] += at;
    piece->count[axis] = box->count[axis] - at < most ? box->count[axis] - at : most;
    return view_slice(*result, axis, at, piece->count[axis]);
}

void evaluate_resize(struct evaluation *evaluation, const struct node *node, const struct box *box,
                     const struct view *result)
{
    const struct resize_parameters *resize = node->parameters;
    const struct node *input = node->inputs[0];
    int64_t channels = resize_box_channels(resize, box);
    struct job job = {
        .kernels = evaluation->kernels->image,
        .resize = resize,
        .input = input,
        .dtype = node->dtype,
        .gathers_yuv = resize->gathers_yuv && !input->resident && channels == 3,
        .chunk = {.axis = resize->columns,
                  .channels = (int32_t)channels,
                  .element_size = td_dtype_size(input->dtype),
                  .precision = resize->copies ? 0 : resize->precision,
                  .gathers_columns = resize->gathers_columns},
    };
    int h = resize->height_axis;
    int w = h + 1;
    bool whole_pixels = box->rank == w + 1 || channels == node->shape.size[w + 1];
    int64_t strip_rows =
        whole_pixels && source_is_free(evaluation, &job, node) ? box->count[h] : resize->strip_rows;

    char *before_chunk = evaluation->top;
    for (int64_t x = 0; x < box->count[w]; x += resize->chunk_columns) {
        struct box chunk;
        struct view chunk_result = cut(&chunk, box, result, w, x, resize->chunk_columns);
        prepare_chunk(evaluation, &job, node, chunk.start[w], chunk.count[w]);
        char *before_strip = evaluation->top;
        for (int64_t y = 0; y < box->count[h]; y += strip_rows) {
            struct box strip;
            struct view strip_result = cut(&strip, &chunk, &chunk_result, h, y, strip_rows);
            compute_strip(evaluation, &job, &strip, &strip_result);
            evaluation->top = before_strip;
        }
        evaluation->top = before_chunk;
    }
}
