#include "daemon/compiler/reshape.h"

#include "daemon/compiler/estimate.h"
#include "daemon/compiler/view.h"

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

struct flat_range reshape_range(const struct node *reshape, const struct box *box)
{
    struct flat_range range = {0, 1};
    int64_t stride = 1;
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        range.first += box->start[axis] * stride;
        range.count += (box->count[axis] - 1) * box->step[axis] * stride;
        stride *= reshape->shape.size[axis];
    }
    return range;
}

/* The range is computed as a few boxes of the input, none larger than this one. */
static void estimate_reshape(struct estimate *estimate, const struct node *node,
                             const struct box *box)
{
    const struct node *input = node->inputs[0];
    int64_t count = reshape_range(node, box).count;
    struct box largest = box_whole(&input->shape);
    int64_t rest = count;
    for (int axis = largest.rank - 1; axis >= 0; axis--) {
        if (rest < largest.count[axis])
            largest.count[axis] = rest > 1 ? rest : 1;
        rest /= input->shape.size[axis];
    }
    estimate_strip(estimate, (double)count * td_dtype_size(node->dtype));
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

struct node *build_reshape(struct compiler *compiler, struct node *x, const struct td_shape *shape)
{
    if (x->type->kind == NODE_RESHAPE && !x->stored && !td_shape_equal(&x->shape, shape))
        x = x->inputs[0];
    if (td_shape_equal(&x->shape, shape))
        return x;
    struct view_map map = {0};
    if (only_moves_unit_axes(&x->shape, shape, &map))
        return build_view(compiler, x, &map, shape);

    struct node prototype = {
        .type = &reshape_type,
        .dtype = x->dtype,
        .shape = *shape,
        .input_count = 1,
        .inputs = &x,
    };
    return build_node(compiler, &prototype);
}
