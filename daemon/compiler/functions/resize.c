#include "daemon/compiler/functions/resize.h"

#include "daemon/compiler/builders.h"
#include "daemon/compiler/estimate.h"
#include "daemon/compiler/functions/layout.h"
#include "daemon/compiler/functions/resize_sink.h"
#include "daemon/compiler/functions/sizes.h"
#include "daemon/compiler/view.h"

#include <inttypes.h>

enum {
    IMAGE,
    SIZE,
    MODE,
    LAYOUT,
};

static const char *const modes[] = {"nearest", "linear", "area", NULL};

enum {
    /* These bound the work for one result element: see axis_to_shrink_first(). */
    MAX_AREA_FACTOR = 16384,
    MAX_AREA_AT_ONCE = 32768,
    LONG_SUM_TAPS = 8,
    /* What a chunk and a strip aim to span in the source, to stay in the cache. */
    CHUNK_SOURCE_ELEMENTS = 16384,
    STRIP_SOURCE_ROWS = 16,
    WIDE_CHUNK_COLUMNS = 256,
    KEPT_ROW_ELEMENTS = 4 * RESIZE_CHUNK_ELEMENTS,
    /* Where only one pair in more than this many has weight, it is cheaper to gather. */
    MAX_PAIRS_FOR_ONE = 8,
    FEWEST_GATHERED_ROWS = 8,
    FEWEST_GATHERED_COLUMNS = 8,
};

static int64_t clamp(int64_t x, int64_t lowest, int64_t highest)
{
    return x < lowest ? lowest : smaller(x, highest);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return a % b == 0 ? b : common_divisor(b, a % b);
}

static struct image_axis make_axis(enum resize_mode mode, int64_t from, int64_t to)
{
    int64_t divisor = common_divisor(from, to);
    int64_t advance = from / divisor;
    int64_t unit = to / divisor;
    struct image_axis axis = {.advance = advance, .unit = unit, .source_size = from, .taps = 1};
    if (mode == RESIZE_NEAREST) {
        /* Rounded twice, as OpenCV's is: some whole products fall just short. */
        axis.nearest_scale = 1 / ((double)to / (double)from);
        return axis;
    }

    /* An interval can start as late as unit - 1 into a source pixel. */
    axis.length = advance;
    int64_t taps = (unit - 1 + advance + unit - 1) / unit;
    if (mode == RESIZE_LINEAR) {
        axis.advance = 2 * advance;
        axis.unit = 2 * unit;
        axis.length = axis.unit;
        axis.offset = advance - unit;
        /* Shrinking by an odd whole factor puts every sample on a pixel's centre. */
        taps = unit == 1 && advance % 2 == 1 ? 1 : 2;
    }
    axis.taps = smaller(taps, from);
    return axis;
}

static double axis_factor(const struct image_axis *axis)
{
    return (double)axis->advance / (double)axis->unit;
}

/* How many source pixels there are for each one that has weight. */
static double sparseness(const struct image_axis *axis)
{
    return axis_factor(axis) / (double)axis->taps;
}

/* Per row of a chunk, for one plane. */
static double row_work(const struct resize_parameters *resize, int size, double columns,
                       double elements, double source_elements)
{
    double row_taps = (double)resize->rows.taps;
    double column_taps = (double)resize->columns.taps;
    if (resize->copies_pixels)
        return 30 + elements * size / 8 + columns * ESTIMATE_SCALAR;
    if (resize->square_side)
        return 30 + row_taps * row_taps * elements * size / 4;
    double work = 150;
    if (resize->gathers_columns) {
        source_elements = elements * column_taps;
        work += row_taps * (50 + source_elements * size / 2);
    }
    if (resize->copies)
        return work;
    double vectors_per_element = resize->precision / 16.0;
    work += row_taps * (20 + 4 * source_elements * vectors_per_element);
    return work + column_taps * (20 + 8 * elements * vectors_per_element);
}

static void estimate_resize(struct estimate *estimate, const struct node *node,
                            const struct box *box)
{
    const struct resize_parameters *resize = node->parameters;
    int h = resize->height_axis;
    int w = h + 1;
    int64_t rows = smaller(box->count[h], resize->strip_rows);
    int64_t columns = smaller(box->count[w], resize->chunk_columns);
    int64_t channels = resize_box_channels(resize, box);
    double strips = (double)box->count[h] / (double)rows;
    double chunks = (double)box->count[w] / (double)columns;

    struct box source = *box;
    source.count[h] = image_axis_reach(&resize->rows, rows);
    int64_t source_columns = image_axis_reach(&resize->columns, columns);
    source.count[w] = source_columns * resize->column_width;

    struct resize_buffers buffers = resize_buffers(node, columns, source_columns, channels);
    estimate_workspace(estimate, (double)buffers.taps);
    estimate_workspace(estimate, (double)buffers.gathered);
    estimate_workspace(estimate, (double)buffers.samples);
    estimate_workspace(estimate, (double)buffers.blended);
    estimate_workspace(estimate, (double)buffers.unrounded);
    estimate_fetch(estimate, node->inputs[0], &source, node->packed_axes, chunks * strips);

    double elements = (double)(columns * channels);
    double work = row_work(resize, td_dtype_size(node->inputs[0]->dtype), (double)columns, elements,
                           (double)(source_columns * channels));
    /* Tables are kept between calls, unless a row has so many that each box must make its own. */
    bool keeps_tables = resize->wide_pixels || node->shape.size[w] * channels <= KEPT_ROW_ELEMENTS;
    double tables = 500 + (keeps_tables ? elements / 4 : elements * 10 * ESTIMATE_SCALAR);
    estimate_work(estimate, (double)box_elements(box) / elements * work + chunks * tables);
}

static const struct operator_type resize_operator = {
    .kind = NODE_RESIZE,
    .name = "resize",
    .estimate = estimate_resize,
};

static enum image_precision choose_precision(const struct resize_parameters *resize,
                                             enum td_dtype from, enum td_dtype to)
{
    int64_t taps =
        resize->rows.taps > resize->columns.taps ? resize->rows.taps : resize->columns.taps;
    if (from == TD_U8 && to == TD_U8 && taps <= IMAGE_FIXED_TAPS && !resize->wide_pixels)
        return IMAGE_FIXED;
    int64_t most = td_dtype_size(from) == 1 ? IMAGE_FLOAT_TAPS_OF_BYTES : IMAGE_FLOAT_TAPS;
    return from == TD_I32 || taps > most ? IMAGE_DOUBLE : IMAGE_FLOAT;
}

/* Whether each result is the plain mean of `side` pixels, and the next starts where it ends. */
static bool averages_whole_pixels(const struct image_axis *axis, int64_t side)
{
    return axis->taps == side && axis->advance == side * axis->unit;
}

static uint8_t find_square_side(const struct resize_parameters *resize, enum td_dtype dtype,
                                int64_t channels)
{
    int64_t side = resize->rows.taps;
    if (!averages_whole_pixels(&resize->rows, side) ||
        !averages_whole_pixels(&resize->columns, side))
        return 0;
    return image_has_squares(dtype, side, channels) ? (uint8_t)side : 0;
}

/* Shrinking by an even factor weighs neighbours equally in pairs, which halves the later work. */
static void pair_columns(struct resize_parameters *resize, enum resize_mode mode)
{
    const struct image_axis *columns = &resize->columns;
    if (mode == RESIZE_NEAREST || columns->advance % (2 * columns->unit) != 0)
        return;
    int64_t pairs = columns->advance / (2 * columns->unit);
    if (mode == RESIZE_LINEAR && pairs > MAX_PAIRS_FOR_ONE)
        return;
    int64_t taps = mode == RESIZE_AREA ? pairs : 1;
    resize->column_width = 2;
    resize->left = pairs - taps;
    resize->columns = (struct image_axis){
        .advance = pairs,
        .length = taps,
        .unit = 1,
        .source_size = (columns->source_size - resize->left) / 2,
        .taps = taps,
    };
}

static void choose_cuts(struct resize_parameters *resize, int64_t channels)
{
    const struct image_axis *rows = &resize->rows;
    const struct image_axis *columns = &resize->columns;
    int64_t within_reach = CHUNK_SOURCE_ELEMENTS / channels * columns->unit / columns->advance;
    resize->chunk_columns = resize->wide_pixels
                                ? WIDE_CHUNK_COLUMNS
                                : (int32_t)clamp(within_reach, 1, RESIZE_CHUNK_ELEMENTS / channels);

    /* Rows with no weight are not fetched, which leaves each result row a strip of its own. */
    bool skips_rows = sparseness(rows) > 1;
    resize->strip_rows =
        skips_rows ? 1 : (int32_t)clamp(STRIP_SOURCE_ROWS * rows->unit / rows->advance, 1, 1024);
}

/* A gather's tables must serve several rows to pay, and a row should fill much of a vector. */
static bool is_too_small_for_tables(const int64_t size[2])
{
    return size[0] < FEWEST_GATHERED_ROWS || size[1] < FEWEST_GATHERED_COLUMNS;
}

/* Gathering columns costs about as much as blending them. These are where it starts to win. */
static void choose_gathering(struct resize_parameters *resize, bool converts, int64_t channels)
{
    if (resize->wide_pixels || resize->copies_pixels || resize->rows.taps > 2 ||
        resize->column_width != 1)
        return;
    double needed = resize->precision == IMAGE_FIXED && channels > 1 ? 1.8 : 4;
    /* A source row that several result rows share is gathered for each, but converted once. */
    double row_share = sparseness(&resize->rows) < 1 ? sparseness(&resize->rows) : 1;
    resize->gathers_yuv = converts && sparseness(&resize->columns) * row_share > 1.1;
    resize->gathers_columns =
        resize->gathers_yuv || resize->copies || sparseness(&resize->columns) > needed;
}

/*
 * 0 for the rows, 1 for the columns, or -1 to do both at once. That would be too much work for one
 * element of a large area, and would repeat a long sum for each copy along an enlarged axis.
 */
static int axis_to_shrink_first(const struct resize_parameters *resize)
{
    const struct image_axis *axes[2] = {&resize->rows, &resize->columns};
    for (int i = 0; i < 2; i++) {
        if (axes[i]->taps > LONG_SUM_TAPS && axis_factor(axes[1 - i]) < 0.5)
            return i;
    }
    return resize->rows.taps * resize->columns.taps > MAX_AREA_AT_ONCE ? 0 : -1;
}

/* For pixels too wide to gather, in a precision that only gathers have. */
static struct node *build_planar_resize(struct compiler *compiler, struct node *x,
                                        const int64_t size[2], enum resize_mode mode,
                                        enum td_dtype dtype)
{
    int height_axis = x->shape.rank - 3;
    int to_planes[TD_MAX_RANK];
    int to_pixels[TD_MAX_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++) {
        to_planes[axis] = axis < height_axis ? axis : height_axis + (axis - height_axis + 2) % 3;
        to_pixels[to_planes[axis]] = axis;
    }
    struct node *planes = build_transpose(compiler, x, to_planes);
    planes = build_resize(compiler, planes, height_axis + 1, size, mode, dtype);
    return build_transpose(compiler, planes, to_pixels);
}

struct node *build_resize(struct compiler *compiler, struct node *x, int height_axis,
                          const int64_t size[2], enum resize_mode mode, enum td_dtype dtype)
{
    struct td_shape shape = x->shape;
    int64_t channels = shape.rank > height_axis + 2 ? shape.size[shape.rank - 1] : 1;
    struct resize_parameters resize = {
        .rows = make_axis(mode, shape.size[height_axis], size[0]),
        .columns = make_axis(mode, shape.size[height_axis + 1], size[1]),
        .height_axis = (uint8_t)height_axis,
        .column_width = 1,
        .wide_pixels = channels > RESIZE_NARROW_CHANNELS,
    };
    int first = axis_to_shrink_first(&resize);
    if (first >= 0) {
        int64_t halfway[2] = {shape.size[height_axis], shape.size[height_axis + 1]};
        halfway[first] = size[first];
        x = build_resize(compiler, x, height_axis, halfway, mode,
                         dtype == TD_I32 ? TD_I32 : TD_F32);
        x->stored = true;
        return build_resize(compiler, x, height_axis, size, mode, dtype);
    }
    resize.copies = resize.rows.taps == 1 && resize.columns.taps == 1 && x->dtype == dtype;
    if (resize.copies && height_axis == 0 && size[0] <= shape.size[0] && size[1] < shape.size[1] &&
        is_expression_of_conversions(x))
        return build_resize_of_expression(compiler, x, size, mode);
    resize.copies_pixels = resize.copies && (resize.wide_pixels || is_too_small_for_tables(size));
    resize.precision = (uint8_t)choose_precision(&resize, x->dtype, dtype);
    if (resize.wide_pixels && resize.precision == IMAGE_DOUBLE && !resize.copies)
        return build_planar_resize(compiler, x, size, mode, dtype);
    if (x->dtype == dtype)
        resize.square_side = find_square_side(&resize, dtype, channels);
    if (resize.precision == IMAGE_FIXED && channels == 1)
        pair_columns(&resize, mode);
    choose_cuts(&resize, channels);

    const struct view_map *crop = height_axis == 0 ? conversion_crop(x) : NULL;
    if (crop) {
        resize.top = crop->start[0];
        resize.left = crop->start[1];
        x = x->inputs[0];
    }
    choose_gathering(&resize, height_axis == 0 && x->type->kind == NODE_YUV, channels);

    shape.size[height_axis] = size[0];
    shape.size[height_axis + 1] = size[1];
    struct node resized = {
        .type = &resize_operator,
        .dtype = dtype,
        .shape = shape,
        .input_count = 1,
        .inputs = &x,
        .parameters = &resize,
        .parameter_bytes = sizeof resize,
        .packed_axes = shape.rank - height_axis - 1,
    };
    x = build_node(compiler, &resized);
    return crop && crop->step[2] < 0 ? build_slice(compiler, x, 2, 2, 3, -1) : x;
}

void resize_for_steps(struct stepped_resize *stepped, const struct node *conversion,
                      const struct box *box)
{
    struct image_axis axes[2];
    for (int i = 0; i < 2; i++) {
        axes[i] = (struct image_axis){
            .advance = box->step[i],
            .length = 1,
            .unit = 1,
            .source_size = (box->count[i] - 1) * box->step[i] + 1,
            .taps = 1,
        };
    }
    stepped->parameters = (struct resize_parameters){
        .rows = axes[0],
        .columns = axes[1],
        .top = box->start[0],
        .left = box->start[1],
        .column_width = 1,
        .precision = IMAGE_FIXED,
        .copies = true,
        .gathers_columns = true,
        .gathers_yuv = true,
    };
    choose_cuts(&stepped->parameters, 3);
    stepped->input = (struct node *)conversion;
    stepped->node = (struct node){
        .type = &resize_operator,
        .dtype = TD_U8,
        .shape = box_shape(box),
        .input_count = 1,
        .inputs = &stepped->input,
        .parameters = &stepped->parameters,
        .packed_axes = 2,
    };
    stepped->box = box_whole(&stepped->node.shape);
}

static void read_size(struct call *call, int64_t size[2])
{
    if (argument_integers(call, SIZE, size, 2) != 2)
        argument_fail(call, SIZE, TD_BAD_PROGRAM, "must be [height, width]");
    for (int i = 0; i < 2; i++) {
        if (size[i] < 1)
            argument_fail(call, SIZE, TD_BAD_SHAPE, "must be positive, not %" PRId64, size[i]);
        if (size[i] > TD_MAX_ELEMENTS)
            argument_fail(call, SIZE, TD_LIMIT, "is above the limit of %d", TD_MAX_ELEMENTS);
    }
}

struct value function_resize(struct call *call)
{
    struct node *x = argument_tensor(call, IMAGE);
    int64_t size[2];
    read_size(call, size);
    enum resize_mode mode = argument_choice(call, MODE, modes, RESIZE_LINEAR);
    int height_axis = argument_height_axis(call, LAYOUT, &x->shape, true);
    if (td_shape_elements(&x->shape) == 0)
        argument_fail(call, IMAGE, TD_BAD_SHAPE, "is empty: %s", td_shape_format(&x->shape).text);

    const int64_t *from = &x->shape.size[height_axis];
    if (from[0] == size[0] && from[1] == size[1])
        return value_of_tensor(x);
    if (mode == RESIZE_AREA &&
        (from[0] > size[0] * MAX_AREA_FACTOR || from[1] > size[1] * MAX_AREA_FACTOR)) {
        argument_fail(call, SIZE, TD_LIMIT,
                      "shrinks %s by more than %d, the limit for \"area\"; use mean()",
                      td_shape_format(&x->shape).text, MAX_AREA_FACTOR);
    }
    return value_of_tensor(build_resize(call->compiler, x, height_axis, size, mode, x->dtype));
}
