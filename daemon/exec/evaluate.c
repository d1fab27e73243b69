#include "daemon/exec/evaluate.h"

#include "daemon/exec/copy.h"

static evaluator *const evaluators[NODE_KIND_COUNT] = {
    [NODE_ELEMENTWISE] = evaluate_elementwise,
    [NODE_VIEW] = evaluate_view,
    [NODE_RESHAPE] = evaluate_reshape,
    [NODE_JOIN] = evaluate_join,
    [NODE_TAKE] = evaluate_take,
    [NODE_NONZERO] = evaluate_nonzero,
    [NODE_REDUCE] = evaluate_reduce,
    [NODE_MAXPOOL] = evaluate_maxpool,
    [NODE_AVGPOOL] = evaluate_avgpool,
    [NODE_FILTER] = evaluate_filter,
    [NODE_RESIZE] = evaluate_resize,
    [NODE_YUV] = evaluate_yuv,
};

struct view workspace_view(struct evaluation *evaluation, enum td_dtype dtype,
                           const struct td_shape *shape)
{
    struct view view = {.layout = td_layout_dense(dtype, shape)};
    view.data = workspace_take(evaluation, (size_t)td_layout_bytes(&view.layout));
    return view;
}

struct view evaluate_placement(const struct evaluation *evaluation, enum td_dtype dtype,
                               const struct placement *placement, const struct box *box)
{
    struct view view = {.layout = {.dtype = dtype, .shape.rank = box->rank}};
    int64_t offset = 0;
    for (int axis = 0; axis < box->rank; axis++) {
        offset += box->start[axis] * placement->stride[axis];
        view.layout.shape.size[axis] = box->count[axis];
        view.layout.stride[axis] = placement->stride[axis] * box->step[axis];
    }
    view.data =
        evaluation->regions[placement->region] + placement->offset + offset * td_dtype_size(dtype);
    return view;
}

static struct view fetch_unpacked(struct evaluation *evaluation, const struct node *node,
                                  const struct box *box)
{
    if (node->resident)
        return evaluate_placement(evaluation, node->dtype, &node->placement, box);
    if (node->type->kind == NODE_VIEW)
        return fetch_through_view(evaluation, node, box);
    struct view view;
    if (node->type->kind == NODE_JOIN && fetch_border(evaluation, node, box, &view))
        return view;
    struct td_shape shape = box_shape(box);
    view = workspace_view(evaluation, node->dtype, &shape);
    evaluate_compute(evaluation, node, box, &view);
    return view;
}

struct view evaluate_fetch(struct evaluation *evaluation, const struct node *node,
                           const struct box *box, int packed_axes)
{
    struct view view = fetch_unpacked(evaluation, node, box);
    if (view_is_packed(&view, packed_axes))
        return view;
    struct view packed = workspace_view(evaluation, node->dtype, &view.layout.shape);
    evaluation->kernels->copy(&packed, &view);
    return packed;
}

void evaluate_into(struct evaluation *evaluation, const struct node *node, const struct box *box,
                   const struct view *result)
{
    if (!node->resident) {
        evaluate_compute(evaluation, node, box, result);
        return;
    }
    struct view view = evaluate_placement(evaluation, node->dtype, &node->placement, box);
    evaluate_copy(evaluation, result, &view);
}

void evaluate_compute(struct evaluation *evaluation, const struct node *node, const struct box *box,
                      const struct view *result)
{
    char *top = evaluation->top;
    evaluator *evaluate = evaluators[node->type->kind];
    struct box computed = node->type->takes_steps ? *box : box_hull(box);
    bool skips = box_elements(&computed) > box_elements(box);
    if (!skips && view_is_packed(result, node->packed_axes)) {
        evaluate(evaluation, node, &computed, result);
    } else {
        struct td_shape shape = box_shape(&computed);
        struct view packed = workspace_view(evaluation, node->dtype, &shape);
        evaluate(evaluation, node, &computed, &packed);
        packed.layout.shape = result->layout.shape;
        for (int axis = 0; axis < box->rank && skips; axis++)
            packed.layout.stride[axis] *= box->step[axis];
        evaluate_copy(evaluation, result, &packed);
    }
    evaluation->top = top;
}
