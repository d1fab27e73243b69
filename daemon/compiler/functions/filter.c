/* filter2d. */
#include "daemon/compiler/functions/filter.h"

#include "daemon/compiler/builders.h"
#include "daemon/compiler/elementwise.h"
#include "daemon/compiler/estimate.h"
#include "daemon/compiler/functions/layout.h"
#include "daemon/compiler/plan.h"
#include "daemon/compiler/rewrite.h"

#include <math.h>

enum {
    ARGUMENT_X,
    ARGUMENT_WEIGHTS,
    ARGUMENT_LAYOUT,
};

enum {
    MOST_WEIGHTS = 32768,
};

double filter_band_bytes(const struct node *node, const struct window_sizes *sizes)
{
    const struct window_extent *extents = ((const struct window *)node->parameters)->extents;
    double rows = fmin(sizes->spans[0], FILTER_BAND_ROWS + extents[0].size - 1);
    double width = fmin(sizes->spans[1] * sizes->channels,
                        FILTER_BAND_WIDTH + extents[1].size * sizes->channels);
    return rows * width * sizeof(float) + WINDOW_SLACK_BYTES;
}

static double filter_workspace(const struct node *node, const struct window_sizes *sizes)
{
    double band = filter_band_bytes(node, sizes);
    return node->dtype == TD_U8 ? 2 * band + PLAN_ALIGNMENT : band;
}

static void estimate_filter(struct estimate *estimate, const struct node *node,
                            const struct box *box)
{
    struct box weights = box_whole(&node->inputs[1]->shape);
    double taps = (double)box_elements(&weights);
    estimate_workspace(estimate, taps * sizeof(float));
    estimate_into(estimate, node->inputs[1], &weights, 1);

    struct window_sizes sizes = window_estimate(estimate, node, box, filter_workspace);
    double row = sizes.outputs[1] * sizes.channels;
    double planes = (double)box_elements(box) / (sizes.outputs[0] * row);
    double products = sizes.outputs[0] * (row / 4 + 1) * (2 * taps + 2);
    double staging = sizes.spans[0] * (sizes.spans[1] * sizes.channels + 10 * ESTIMATE_SCALAR);
    estimate_work(estimate, planes * (products + staging) + 200 * ESTIMATE_SCALAR);
}

static const struct operator_type filter_type = {
    .kind = NODE_FILTER,
    .name = "filter2d",
    .estimate = estimate_filter,
};

/* The input of an elementwise node, if it applies that operation and nothing else needs it. */
static const struct node *sole_operand(const struct rewriting *rewriting, const struct node *node,
                                       enum operation operation)
{
    if (!node || !node_applies(node, operation))
        return NULL;
    const struct node *operand = node->inputs[0];
    return !operand->stored && rewriting->user_count[operand->index] == 1 ? operand : NULL;
}

static struct node *fuse_cast(const struct rewriting *rewriting, const struct node *user,
                              const struct node *cast)
{
    (void)user;
    const struct node *rounded = sole_operand(rewriting, cast, OP_SATURATE);
    const struct node *filter = sole_operand(rewriting, rounded, OP_TO_I32);
    if (!filter || filter->type != &filter_type || cast->dtype != TD_U8 ||
        filter->inputs[0]->dtype != TD_U8 ||
        !td_shape_equal(&filter->inputs[1]->shape, &(struct td_shape){2, {3, 3}}))
        return rewriting->rewritten[cast->index];
    struct node prototype = *rewriting->rewritten[filter->index];
    prototype.dtype = TD_U8;
    prototype.stored = cast->stored;
    return build_node(rewriting->compiler, &prototype);
}

void fuse_filter_casts(struct compiler *compiler)
{
    rewrite_graph(compiler, NODE_FILTER, fuse_cast);
}

static struct node *read_weights(struct call *call)
{
    struct node *weights = argument_tensor(call, ARGUMENT_WEIGHTS);
    const struct td_shape *shape = &weights->shape;
    if (shape->rank != 2 || shape->size[0] % 2 == 0 || shape->size[1] % 2 == 0) {
        argument_fail(call, ARGUMENT_WEIGHTS, TD_BAD_SHAPE,
                      "must have two axes of odd sizes, not the shape %s",
                      td_shape_format(shape).text);
    }
    if (td_shape_elements(shape) > MOST_WEIGHTS) {
        argument_fail(call, ARGUMENT_WEIGHTS, TD_LIMIT,
                      "has the shape %s, and the limit is %d elements", td_shape_format(shape).text,
                      MOST_WEIGHTS);
    }
    if (shape->size[0] > WINDOW_LONGEST_SIDE || shape->size[1] > WINDOW_LONGEST_SIDE) {
        argument_fail(call, ARGUMENT_WEIGHTS, TD_LIMIT,
                      "has the shape %s, and a side's limit is %d", td_shape_format(shape).text,
                      WINDOW_LONGEST_SIDE);
    }
    return build_cast(call->compiler, weights, TD_F32);
}

struct value function_filter2d(struct call *call)
{
    struct node *inputs[2];
    inputs[0] = argument_tensor(call, ARGUMENT_X);
    inputs[1] = read_weights(call);
    struct window window = {
        .height_axis = argument_height_axis(call, ARGUMENT_LAYOUT, &inputs[0]->shape, true),
    };
    for (int i = 0; i < 2; i++) {
        int32_t size = (int32_t)inputs[1]->shape.size[i];
        window.extents[i] = (struct window_extent){size, 1, size / 2, size / 2};
    }
    struct node prototype = window_prototype(&filter_type, inputs, &window);
    prototype.dtype = TD_F32;
    prototype.input_count = 2;
    return value_of_tensor(build_node(call->compiler, &prototype));
}
