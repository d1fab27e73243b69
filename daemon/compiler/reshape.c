#include "daemon/compiler/reshape.h"

#include "daemon/compiler/estimate.h"
#include "daemon/compiler/view.h"

#include <stdlib.h>

bool reshape_strides(const struct node *reshape, const int64_t *input_stride, int64_t *stride)
{
    const struct td_shape *input = &reshape->inputs[0]->shape;
    int source = input->rank - 1;
    /* The evenly spaced run of the input that the next axes of the result are cut from. */
    int64_t run_count = 1;
    int64_t run_stride = 0;
    for (int axis = reshape->shape.rank - 1; axis >= 0; axis--) {
        int64_t size = reshape->shape.size[axis];
        for (; run_count % size != 0; source--) {
            if (input->size[source] == 1)
                continue;
            if (run_count == 1)
                run_stride = input_stride[source];
            else if (input_stride[source] != run_stride * run_count)
                return false;
            run_count *= input->size[source];
        }
        stride[axis] = size > 1 ? run_stride : 0;
        run_count /= size;
        run_stride = run_count > 1 ? run_stride * size : 0;
    }
    return true;
}

void find_strides(const struct node *x, int64_t *stride)
{
    if (x->type->kind == NODE_VIEW) {
        int64_t input_stride[TD_MAX_RANK];
        find_strides(x->inputs[0], input_stride);
        view_map_strides(x->parameters, x->shape.rank, input_stride, stride);
        return;
    }
    struct td_layout dense = td_layout_dense(x->dtype, &x->shape);
    memcpy(stride, x->type->kind == NODE_INPUT ? x->placement.stride : dense.stride,
           sizeof dense.stride);
}

struct flat_range reshape_range(const struct node *reshape, const struct box *box, int group)
{
    const struct reshape_groups *groups = reshape->parameters;
    struct flat_range range = {0, 1};
    int64_t stride = 1;
    for (int axis = groups->axis[group + 1] - 1; axis >= groups->axis[group]; axis--) {
        range.first += box->start[axis] * stride;
        range.count += (box->count[axis] - 1) * box->step[axis] * stride;
        stride *= reshape->shape.size[axis];
    }
    return range;
}

int64_t reshape_span(const struct node *reshape, const struct box *box)
{
    const struct reshape_groups *groups = reshape->parameters;
    int64_t count = 1;
    for (int group = 0; group < groups->count; group++)
        count *= reshape_range(reshape, box, group).count;
    return count;
}

/* The ranges are computed as a few boxes of the input, none larger than this one. */
static void estimate_reshape(struct estimate *estimate, const struct node *node,
                             const struct box *box)
{
    const struct reshape_groups *groups = node->parameters;
    const struct node *input = node->inputs[0];
    struct box largest = box_whole(&input->shape);
    for (int group = 0; group < groups->count; group++) {
        int64_t rest = reshape_range(node, box, group).count;
        const int first = groups->input_axis[group];
        for (int axis = groups->input_axis[group + 1] - 1; axis >= first; axis--) {
            if (rest < largest.count[axis])
                largest.count[axis] = rest > 1 ? rest : 1;
            rest /= input->shape.size[axis];
        }
    }
    int64_t count = reshape_span(node, box);
    double bytes = (double)count * td_dtype_size(node->dtype);
    if (count > box_elements(box))
        estimate_strip(estimate, bytes);
    else
        estimate_workspace(estimate, bytes);
    estimate_into(estimate, input, &largest, (double)count / (double)box_elements(&largest));
}

static const struct operator_type reshape_type = {
    .kind = NODE_RESHAPE,
    .name = "reshape",
    .takes_steps = true,
    .estimate = estimate_reshape,
};

static bool only_moves_unit_axes(const struct td_shape *from, const struct td_shape *to,
                                 struct view_map *map)
{
    int source = 0;
    for (int axis = 0; axis < to->rank; axis++) {
        map->source[axis] = VIEW_NO_SOURCE;
        if (to->size[axis] == 1)
            continue;
        while (source < from->rank && from->size[source] == 1)
            source++;
        if (source == from->rank || from->size[source] != to->size[axis])
            return false;
        map->source[axis] = source++;
        map->step[axis] = 1;
    }
    return true;
}

static struct reshape_groups find_groups(const struct td_shape *from, const struct td_shape *to)
{
    struct reshape_groups groups = {0};
    int source = 0;
    int axis = 0;
    while (td_shape_elements(from) > 0 && (source < from->rank || axis < to->rank)) {
        int64_t taken = source < from->rank ? from->size[source++] : 1;
        int64_t given = axis < to->rank ? to->size[axis++] : 1;
        while (taken != given) {
            if (taken < given)
                taken *= from->size[source++];
            else
                given *= to->size[axis++];
        }
        groups.count++;
        groups.input_axis[groups.count] = source;
        groups.axis[groups.count] = axis;
    }
    return groups;
}

/* Whether a group joins axes in another order than they have in memory. */
static bool joins_transposed_axes(const struct node *x, const struct reshape_groups *groups)
{
    int64_t stride[TD_MAX_RANK];
    find_strides(x, stride);
    for (int group = 0; group < groups->count; group++) {
        int64_t outer = INT64_MAX;
        for (int axis = groups->input_axis[group]; axis < groups->input_axis[group + 1]; axis++) {
            if (x->shape.size[axis] == 1 || stride[axis] == 0)
                continue;
            if (llabs(stride[axis]) > outer)
                return true;
            outer = llabs(stride[axis]);
        }
    }
    return false;
}

/* Whether a group has several long axes in the result, so a box can leave gaps in its range. */
static bool cuts_ranges(const struct td_shape *shape, const struct reshape_groups *groups)
{
    for (int group = 0; group < groups->count; group++) {
        int long_axes = 0;
        for (int axis = groups->axis[group]; axis < groups->axis[group + 1]; axis++)
            long_axes += shape->size[axis] > 1;
        if (long_axes > 1)
            return true;
    }
    return false;
}

struct node *build_reshape(struct compiler *compiler, struct node *x, const struct td_shape *shape)
{
    if (x->type->kind == NODE_RESHAPE && !x->stored && !td_shape_equal(&x->shape, shape))
        x = x->inputs[0];
    if (td_shape_equal(&x->shape, shape))
        return x;
    struct view_map map = {0};
    if (only_moves_unit_axes(&x->shape, shape, &map))
        return build_view(compiler, x, &map, shape);

    struct reshape_groups groups = find_groups(&x->shape, shape);
    if (cuts_ranges(shape, &groups) && joins_transposed_axes(x, &groups)) {
        /* No tile suits both orders, and one with gaps would transpose them again and again. */
        if (x->type->kind == NODE_VIEW && x->inputs[0]->type->kind == NODE_RESHAPE)
            x->inputs[0]->stored = true;
        x = build_reshape(compiler, x, &(struct td_shape){1, {td_shape_elements(shape)}});
        x->stored = true;
        groups = find_groups(&x->shape, shape);
    }
    struct node prototype = {
        .type = &reshape_type,
        .dtype = x->dtype,
        .shape = *shape,
        .input_count = 1,
        .inputs = &x,
        .parameters = &groups,
        .parameter_bytes = sizeof groups,
    };
    return build_node(compiler, &prototype);
}

bool node_only_rearranges(const struct node *node)
{
    return node->type->kind == NODE_VIEW || node->type->kind == NODE_RESHAPE;
}

const struct node *node_shown_by(const struct node *node)
{
    while (node_only_rearranges(node))
        node = node->inputs[0];
    return node;
}

struct node *build_shown_alike(struct compiler *compiler, const struct node *shown, struct node *x)
{
    if (!node_only_rearranges(shown))
        return x;
    x = build_shown_alike(compiler, shown->inputs[0], x);
    if (shown->type->kind == NODE_RESHAPE)
        return build_reshape(compiler, x, &shown->shape);
    return build_view(compiler, x, shown->parameters, &shown->shape);
}
