#include "daemon/compiler/functions/deviation.h"

#include "daemon/compiler/elementwise.h"
#include "daemon/compiler/functions/reduction.h"
#include "daemon/compiler/reshape.h"
#include "daemon/compiler/view.h"

static bool is_square(const struct node *node)
{
    return node_is_square(node) && node->dtype == TD_F32;
}

static struct node *build_broadcast(struct compiler *compiler, struct node *x,
                                    const struct td_shape *shape)
{
    struct view_map map = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        int source = axis - (shape->rank - x->shape.rank);
        bool moves = source >= 0 && x->shape.size[source] == shape->size[axis];
        map.source[axis] = moves ? source : VIEW_NO_SOURCE;
        map.step[axis] = moves;
    }
    return build_view(compiler, x, &map, shape);
}

/* `shown` rearranges a tensor with `base_stride`. False if no strides describe the result. */
static bool follow_strides(const struct node *shown, const int64_t *base_stride, int64_t *stride)
{
    if (!node_only_rearranges(shown)) {
        memcpy(stride, base_stride, TD_MAX_RANK * sizeof *stride);
        return true;
    }
    int64_t input_stride[TD_MAX_RANK];
    if (!follow_strides(shown->inputs[0], base_stride, input_stride))
        return false;
    if (shown->type->kind == NODE_RESHAPE)
        return reshape_strides(shown, input_stride, stride);
    view_map_strides(shown->parameters, shown->shape.rank, input_stride, stride);
    return true;
}

static bool is_constant_down_columns(const struct node *terms, const struct node *centres)
{
    int64_t base_stride[TD_MAX_RANK] = {0};
    int64_t stride[TD_MAX_RANK];
    find_strides(centres, base_stride);
    return follow_strides(terms, base_stride, stride) && stride[AXIS_LENGTH] == 0;
}

struct node *build_deviation_sums(struct compiler *compiler, const struct node *terms)
{
    const struct node *square = node_shown_by(terms);
    if (!is_square(square) || terms->shape.size[AXIS_INNER] == 1)
        return NULL;
    bool is_fourth_power = is_square(square->inputs[0]);
    const struct node *difference = (is_fourth_power ? square->inputs[0] : square)->inputs[0];
    if (!node_applies(difference, OP_SUBTRACT) ||
        !td_shape_equal(&difference->inputs[0]->shape, &square->shape))
        return NULL;
    struct node *centres = build_broadcast(compiler, difference->inputs[1], &square->shape);
    if (!is_constant_down_columns(terms, centres))
        return NULL;

    struct node *x = difference->inputs[0];
    x = build_shown_alike(compiler, terms, node_applies(x, OP_TO_F32) ? x->inputs[0] : x);
    centres = build_shown_alike(compiler, terms, centres);
    centres = build_slice(compiler, centres, AXIS_LENGTH, 0, 1, 1);
    struct node *twins = build_deviations(compiler, x, centres);
    return build_slice(compiler, twins, AXIS_PLANE, is_fourth_power, 1, 1);
}
