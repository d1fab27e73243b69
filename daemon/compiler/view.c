#include "daemon/compiler/view.h"

#include "daemon/compiler/estimate.h"

#include <stdlib.h>

struct view_map view_map_identity(int rank)
{
    struct view_map map = {0};
    for (int axis = 0; axis < rank; axis++) {
        map.source[axis] = axis;
        map.step[axis] = 1;
    }
    return map;
}

int64_t view_map_strides(const struct view_map *map, int rank, const int64_t *input_stride,
                         int64_t *stride)
{
    int64_t offset = 0;
    for (int axis = 0; axis < TD_MAX_RANK; axis++) {
        offset += map->start[axis] * input_stride[axis];
        bool moves = axis < rank && map->source[axis] != VIEW_NO_SOURCE;
        stride[axis] = moves ? map->step[axis] * input_stride[map->source[axis]] : 0;
    }
    return offset;
}

struct box view_input_box(const struct node *view, const struct box *box)
{
    const struct view_map *map = view->parameters;
    struct box input = {.rank = view->inputs[0]->shape.rank};
    for (int axis = 0; axis < input.rank; axis++) {
        input.start[axis] = map->start[axis];
        input.count[axis] = 1;
        input.step[axis] = 1;
    }
    for (int axis = 0; axis < box->rank; axis++) {
        int64_t source = map->source[axis];
        if (source == VIEW_NO_SOURCE)
            continue;
        int64_t last = box->start[axis] + (box->count[axis] - 1) * box->step[axis];
        input.start[source] += map->step[axis] * (map->step[axis] > 0 ? box->start[axis] : last);
        input.count[source] = box->count[axis];
        if (box->count[axis] > 1)
            input.step[source] = llabs(map->step[axis]) * box->step[axis];
    }
    return input;
}

bool view_repeats(const struct node *view, const struct box *box)
{
    const struct view_map *map = view->parameters;
    for (int axis = 0; axis < box->rank; axis++) {
        if (map->source[axis] == VIEW_NO_SOURCE && box->count[axis] > 1)
            return true;
    }
    return false;
}

static void estimate_view(struct estimate *estimate, const struct node *node, const struct box *box)
{
    struct box input = view_input_box(node, box);
    if (view_repeats(node, box))
        estimate_fetch(estimate, node->inputs[0], &input, 0, 1);
    else
        estimate_into(estimate, node->inputs[0], &input, 1);
}

static const struct operator_type view_type = {
    .kind = NODE_VIEW,
    .name = "view",
    .takes_steps = true,
    .estimate = estimate_view,
};

static struct node *add_view(struct compiler *compiler, struct node *x, const struct view_map *map,
                             const struct td_shape *shape)
{
    struct node prototype = {
        .type = &view_type,
        .dtype = x->dtype,
        .shape = *shape,
        .input_count = 1,
        .inputs = &x,
        .parameters = map,
        .parameter_bytes = sizeof *map,
    };
    return build_node(compiler, &prototype);
}

static struct view_map compose(const struct view_map *outer, int rank, const struct node *view)
{
    const struct view_map *inner = view->parameters;
    struct view_map map = {0};
    memcpy(map.start, inner->start, sizeof map.start);
    for (int axis = 0; axis < view->shape.rank; axis++) {
        if (inner->source[axis] != VIEW_NO_SOURCE)
            map.start[inner->source[axis]] += outer->start[axis] * inner->step[axis];
    }
    for (int axis = 0; axis < rank; axis++) {
        int64_t through = outer->source[axis];
        map.source[axis] = through == VIEW_NO_SOURCE ? VIEW_NO_SOURCE : inner->source[through];
        if (map.source[axis] != VIEW_NO_SOURCE)
            map.step[axis] = outer->step[axis] * inner->step[through];
    }
    return map;
}

struct node *build_view(struct compiler *compiler, struct node *x, const struct view_map *map,
                        const struct td_shape *shape)
{
    struct view_map whole = *map;
    if (x->type->kind == NODE_VIEW && !x->stored) {
        whole = compose(map, shape->rank, x);
        x = x->inputs[0];
    }
    /* A step that is never taken must not grow as views pile up. */
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->size[axis] <= 1 && whole.source[axis] != VIEW_NO_SOURCE)
            whole.step[axis] = 1;
    }

    struct view_map identity = view_map_identity(shape->rank);
    if (td_shape_equal(shape, &x->shape) && memcmp(&whole, &identity, sizeof whole) == 0)
        return x;
    return add_view(compiler, x, &whole, shape);
}

struct node *build_copy(struct compiler *compiler, struct node *x)
{
    struct view_map identity = view_map_identity(x->shape.rank);
    return add_view(compiler, x, &identity, &x->shape);
}

struct node *build_repeated(struct compiler *compiler, struct node *x, const struct td_shape *shape)
{
    struct view_map map = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        map.source[axis] = VIEW_NO_SOURCE;
    return build_view(compiler, x, &map, shape);
}

struct node *build_transpose(struct compiler *compiler, struct node *x, const int *axes)
{
    struct view_map map = view_map_identity(x->shape.rank);
    struct td_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        map.source[axis] = axes[axis];
        shape.size[axis] = x->shape.size[axes[axis]];
    }
    return build_view(compiler, x, &map, &shape);
}

struct node *build_slice(struct compiler *compiler, struct node *x, int axis, int64_t start,
                         int64_t count, int64_t step)
{
    struct view_map map = view_map_identity(x->shape.rank);
    struct td_shape shape = x->shape;
    map.start[axis] = start;
    map.step[axis] = step;
    shape.size[axis] = count;
    return build_view(compiler, x, &map, &shape);
}
