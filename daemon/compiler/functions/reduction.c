#include "daemon/compiler/functions/reduction.h"

#include "daemon/compiler/estimate.h"
#include "daemon/compiler/functions/sizes.h"
#include "kernels/view.h"

#include <math.h>

enum {
    /* A block has about this many elements, all its columns counted, but this many rows. */
    BLOCK_ELEMENTS = REDUCE_LONGEST_ROW,
    LEAST_BLOCK_ROWS = 128,
    /* Folding must leave this many rows. */
    LEAST_FOLDED_ROWS = 4,
    /* A folded row of this size wastes little of its last vector. */
    AMPLE_ROW_BYTES = 256,
    /* Strips that are copied fit the first cache. Setting up a computed one costs more than that
     * would save, so it fits the second. */
    STRIP_COPIED_BYTES = 32 * 1024,
    STRIP_COMPUTED_BYTES = 96 * 1024,
    STRIP_READ_BYTES = 256 * 1024,
    LEAST_STRIP_COLUMNS = 256,
    PAIR_BYTES = 8,
};

_Static_assert(BLOCK_ELEMENTS / REDUCE_LEAST_ROW_BYTES <= REDUCE_MOST_ROWS_PER_BYTE,
               "a block has too many rows for the kernels");
_Static_assert(BLOCK_ELEMENTS <= INT32_MAX / UINT16_MAX, "a block's sum must fit i32");

bool sum_is_plain_tree(int64_t inner)
{
    return inner == 1 || inner * td_dtype_size(TD_F32) >= REDUCE_LEAST_ROW_BYTES;
}

int reduction_lanes(enum reduction reduction, enum td_dtype dtype, int64_t length, int64_t inner)
{
    int64_t row_bytes = inner * td_dtype_size(reduction_lane_dtype(reduction, dtype));
    if (row_bytes >= REDUCE_LEAST_ROW_BYTES ||
        (inner == 1 && reduction_runs_along(reduction, td_dtype_size(dtype), length)))
        return 1;
    int lanes = 2;
    while (lanes * row_bytes % REDUCE_LEAST_ROW_BYTES != 0 && lanes * row_bytes < AMPLE_ROW_BYTES)
        lanes *= 2;
    return length >= (int64_t)lanes * LEAST_FOLDED_ROWS ? lanes : 1;
}

static int block_lanes(const struct node *node)
{
    const struct reduce_parameters *parameters = node->parameters;
    return reduction_lanes(parameters->reduction, node->inputs[0]->dtype, parameters->block,
                           node->shape.size[AXIS_INNER]);
}

static bool runs_along(const struct node *node)
{
    const struct reduce_parameters *parameters = node->parameters;
    int size = td_dtype_size(node->inputs[0]->dtype);
    return node->shape.size[AXIS_INNER] == 1 &&
           reduction_runs_along(parameters->reduction, size, parameters->block);
}

static int lane_size(const struct node *node)
{
    const struct reduce_parameters *parameters = node->parameters;
    return td_dtype_size(reduction_lane_dtype(parameters->reduction, node->inputs[0]->dtype));
}

static bool has_short_rows(const struct node *node)
{
    return node->shape.size[AXIS_INNER] * lane_size(node) < REDUCE_LEAST_ROW_BYTES;
}

int reduction_packed_axes(const struct node *node)
{
    if (!has_short_rows(node))
        return 1;
    return runs_along(node) || block_lanes(node) > 1 ? 2 : 0;
}

/* Whether strips of an input that is in memory go through the workspace. */
static bool is_copied(const struct node *node)
{
    const struct node *input = node->inputs[0];
    int packed_axes = reduction_packed_axes(node);
    struct view view = {.layout.shape = input->shape};
    memcpy(view.layout.stride, input->placement.stride, sizeof view.layout.stride);
    return packed_axes == 0 || (input->resident && !view_is_packed(&view, packed_axes));
}

/* The lanes' results for one column, with the rows that folding left over. */
static int64_t lane_bytes(const struct node *node)
{
    int lanes = block_lanes(node);
    return (int64_t)(lanes > 1 ? 2 * lanes : 1) * PAIR_BYTES;
}

/* Down to a multiple of 64 where there are that many, to keep rows whole vectors. */
static int64_t whole_vectors(int64_t count)
{
    return count > REDUCE_LEAST_ROW_BYTES ? count - count % REDUCE_LEAST_ROW_BYTES : count;
}

struct box reduction_strip(const struct node *node, const struct box *box)
{
    const struct reduce_parameters *parameters = node->parameters;
    const struct node *input = node->inputs[0];
    const int64_t *size = input->shape.size;
    int64_t column_bytes = size[AXIS_PLANE] * parameters->block * td_dtype_size(input->dtype);
    int64_t bytes = input->resident ? STRIP_READ_BYTES : STRIP_COMPUTED_BYTES;
    int64_t columns = (is_copied(node) ? STRIP_COPIED_BYTES : bytes) / column_bytes;
    if (has_short_rows(node))
        columns = smaller(columns, 2 * STRIP_COPIED_BYTES / lane_bytes(node));
    else if (input->resident && input->placement.stride[AXIS_INNER] == 1)
        columns = larger(columns, size[AXIS_INNER]);
    int64_t blocks = whole_vectors(larger(columns / size[AXIS_INNER], 1));
    if (columns < size[AXIS_INNER])
        columns = larger(whole_vectors(columns), LEAST_STRIP_COLUMNS);

    struct box strip = box_whole(&input->shape);
    strip.count[AXIS_INNER] = smaller(box->count[AXIS_INNER], columns);
    if (node->shape.size[AXIS_LENGTH] == 1) {
        strip.count[AXIS_OUTER] = smaller(box->count[AXIS_OUTER], blocks);
    } else {
        int64_t length = smaller(box->count[AXIS_LENGTH], blocks) * parameters->block;
        strip.count[AXIS_OUTER] = 1;
        strip.count[AXIS_LENGTH] = smaller(size[AXIS_LENGTH], length);
    }
    return strip;
}

/* For one block of a strip. */
static double block_work(const struct node *node, int64_t columns)
{
    const struct reduce_parameters *parameters = node->parameters;
    const struct node *input = node->inputs[0];
    double rows = (double)(input->shape.size[AXIS_PLANE] * parameters->block);
    double row_vectors = (double)(columns * lane_size(node)) / 16;
    double per_vector = reduction_result_planes(parameters->reduction) == 2 ? 5 : 2;
    if (reduction_gives_twins(parameters->reduction))
        per_vector = parameters->reduction == REDUCE_DEVIATIONS ? 7 : 3;
    double work = rows * row_vectors * per_vector;
    if (runs_along(node))
        return work + 128;
    int lanes = block_lanes(node);
    if (lanes > 1)
        work += 64 + 4.0 * lanes * (double)columns;

    if (!has_short_rows(node))
        return work + rows * 32; /* Each row starts a new stream from memory. */
    if (columns < input->shape.size[AXIS_INNER])
        return work + rows * (double)columns * 2 * ESTIMATE_SCALAR;
    return lanes > 1 ? work : work + rows * row_vectors * 4;
}

struct box reduction_centres_box(struct box strip)
{
    strip.start[AXIS_LENGTH] = 0;
    strip.count[AXIS_LENGTH] = 1;
    return strip;
}

/* They are laid out for a strip's blocks, the rows that folding leaves, and a last block. */
static void estimate_centres(struct estimate *estimate, const struct node *node,
                             const struct box *strip, int64_t blocks, double strips)
{
    struct box centres = reduction_centres_box(*strip);
    estimate_fetch(estimate, node->inputs[1], &centres, 0, strips);
    int64_t columns = blocks * strip->count[AXIS_INNER] * block_lanes(node);
    estimate_workspace(estimate, 3 * (double)columns * sizeof(float) + 1024);
}

static void estimate_reduction(struct estimate *estimate, const struct node *node,
                               const struct box *box)
{
    const struct reduce_parameters *parameters = node->parameters;
    const struct node *input = node->inputs[0];
    struct box strip = reduction_strip(node, box);
    int64_t columns = strip.count[AXIS_INNER];
    int64_t blocks =
        strip.count[AXIS_OUTER] * divide_up(strip.count[AXIS_LENGTH], parameters->block);
    double strips = (double)box_elements(box) / (double)(box->count[AXIS_PLANE] * blocks * columns);
    estimate_fetch(estimate, input, &strip, reduction_packed_axes(node), strips);
    if (parameters->reduction == REDUCE_DEVIATIONS)
        estimate_centres(estimate, node, &strip, blocks, strips);
    estimate_work(estimate, strips * (500 + (double)blocks * block_work(node, columns)));

    /* Only rows shorter than a vector are transposed, or have results outside the node's. */
    int64_t short_columns = blocks * smaller(columns, REDUCE_LEAST_ROW_BYTES);
    int64_t transposed = strip.count[AXIS_PLANE] * parameters->block * blocks *
                         smaller(columns * td_dtype_size(input->dtype), REDUCE_LEAST_ROW_BYTES);
    estimate_workspace(estimate,
                       (double)(transposed + short_columns * 3 * lane_bytes(node)) + 4096);
}

static void estimate_rounding(struct estimate *estimate, const struct node *node,
                              const struct box *box)
{
    struct box pairs = *box;
    pairs.count[AXIS_PLANE] = 2;
    estimate_fetch(estimate, node->inputs[0], &pairs, REDUCTION_RANK - 1, 1);
    estimate_work(estimate, 8 * (double)box_elements(box));
}

static const struct operator_type reduction_types[REDUCTION_COUNT] = {
    [REDUCE_SUM] = {NODE_REDUCE, .name = "sum", .estimate = estimate_reduction},
    [REDUCE_MAX] = {NODE_REDUCE, .name = "amax", .estimate = estimate_reduction},
    [REDUCE_MIN] = {NODE_REDUCE, .name = "amin", .estimate = estimate_reduction},
    [REDUCE_RANGE] = {NODE_REDUCE, .name = "amax_amin", .estimate = estimate_reduction},
    [REDUCE_MOMENTS] = {NODE_REDUCE, .name = "sum_squares", .estimate = estimate_reduction},
    [REDUCE_DEVIATIONS] = {NODE_REDUCE, .name = "deviations", .estimate = estimate_reduction},
    [REDUCE_TOTAL] = {NODE_REDUCE, .name = "sum", .estimate = estimate_reduction},
    [REDUCE_ARGMAX] = {NODE_REDUCE, .name = "argmax", .estimate = estimate_reduction},
    [REDUCE_ARGMIN] = {NODE_REDUCE, .name = "argmin", .estimate = estimate_reduction},
    [REDUCE_MERGE_TOTALS] = {NODE_REDUCE, .name = "sum", .estimate = estimate_reduction},
    [REDUCE_MERGE_RANKS] = {NODE_REDUCE, .name = "best", .estimate = estimate_reduction},
};

static const struct operator_type rounding_type = {NODE_REDUCE, .name = "f32",
                                                   .estimate = estimate_rounding};

/* A power of two, so that the blocks of a float sum are whole branches of its tree. */
static int32_t block_length(const struct td_shape *shape)
{
    int64_t block = BLOCK_ELEMENTS;
    while (block > LEAST_BLOCK_ROWS && block * shape->size[AXIS_INNER] > BLOCK_ELEMENTS)
        block /= 2;
    return (int32_t)smaller(block, shape->size[AXIS_LENGTH]);
}

static struct node *build_blocks(struct compiler *compiler, enum reduction reduction,
                                 struct node *x, struct node *centres, int32_t span)
{
    struct node *inputs[] = {x, centres};
    struct reduce_parameters parameters = {reduction, block_length(&x->shape), span, 0};
    struct node blocks = {
        .type = &reduction_types[reduction],
        .dtype = reduction_result_dtype(reduction, x->dtype),
        .shape = x->shape,
        .input_count = centres ? 2 : 1,
        .inputs = inputs,
        .parameters = &parameters,
        .parameter_bytes = sizeof parameters,
        .packed_axes = 1,
    };
    blocks.shape.size[AXIS_PLANE] = reduction_result_planes(reduction);
    blocks.shape.size[AXIS_LENGTH] = divide_up(x->shape.size[AXIS_LENGTH], parameters.block);
    blocks.stored = blocks.shape.size[AXIS_LENGTH] > 1;
    return build_node(compiler, &blocks);
}

struct node *build_first_blocks(struct compiler *compiler, enum reduction reduction, struct node *x)
{
    return build_blocks(compiler, reduction, x, NULL, 1);
}

struct node *build_reduction(struct compiler *compiler, enum reduction reduction, struct node *x)
{
    struct node *result = build_first_blocks(compiler, reduction, x);
    while (result->shape.size[AXIS_LENGTH] > 1) {
        const struct reduce_parameters *below = result->parameters;
        result = build_blocks(compiler, reduction_merger(below->reduction, 0), result, NULL,
                              below->span * below->block);
    }
    return result;
}

struct node *build_deviations(struct compiler *compiler, struct node *x, struct node *centres)
{
    return build_blocks(compiler, REDUCE_DEVIATIONS, x, centres, 1);
}

struct node *build_quotient(struct compiler *compiler, struct node *x, int32_t divisor)
{
    if (divisor == 1)
        return build_cast(compiler, x, TD_F32);
    struct node *count = build_filled(compiler, TD_F32, &(struct td_shape){0}, divisor);
    return build_float(compiler, OP_DIVIDE, x, count);
}

struct node *build_exact_sum(struct compiler *compiler, struct node *x, int32_t divisor)
{
    int64_t terms = x->shape.size[AXIS_LENGTH];
    if (x->dtype != TD_I32) {
        double bound =
            (double)terms * fmax(td_dtypes[x->dtype].highest, -td_dtypes[x->dtype].lowest);
        /* Where i32 holds the sum and f32 the dividend, ordinary operations round only once. */
        if (bound <= (divisor == 1 ? INT32_MAX : 0x1p24))
            return build_quotient(compiler, build_reduction(compiler, REDUCE_SUM, x), divisor);
        x = build_first_blocks(compiler, REDUCE_SUM, x);
    }

    struct node *totals = build_reduction(compiler, REDUCE_TOTAL, x);
    struct reduce_parameters parameters = {.span = (int32_t)terms, .divisor = divisor};
    struct node rounded = {
        .type = &rounding_type,
        .dtype = TD_F32,
        .shape = totals->shape,
        .input_count = 1,
        .inputs = &totals,
        .parameters = &parameters,
        .parameter_bytes = sizeof parameters,
        .packed_axes = REDUCTION_RANK,
    };
    rounded.shape.size[AXIS_PLANE] = 1;
    return build_node(compiler, &rounded);
}
