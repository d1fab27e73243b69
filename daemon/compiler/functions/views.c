/* transpose() and reshape(). */
#include "daemon/compiler/builders.h"

struct value function_transpose(struct call *call)
{
    struct node *x = argument_tensor(call, 0);
    int rank = x->shape.rank;
    int64_t given[TD_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        given[axis] = rank - 1 - axis;
    if (argument_given(call, 1) && argument_integers(call, 1, given, TD_MAX_RANK) != rank)
        argument_fail(call, 1, TD_BAD_SHAPE, "must name each axis of %s",
                      td_shape_format(&x->shape).text);

    int axes[TD_MAX_RANK];
    bool used[TD_MAX_RANK] = {false};
    for (int axis = 0; axis < rank; axis++) {
        axes[axis] = argument_axis(call, 1, given[axis], rank);
        if (used[axes[axis]])
            argument_fail(call, 1, TD_BAD_PROGRAM, "names axis %d twice", axes[axis]);
        used[axes[axis]] = true;
    }
    return value_of_tensor(build_transpose(call->compiler, x, axes));
}

struct value function_reshape(struct call *call)
{
    struct node *x = argument_tensor(call, 0);
    struct td_shape given = {0};
    given.rank = argument_integers(call, 1, given.size, TD_MAX_RANK);

    struct td_shape shape = given;
    int64_t *unknown = NULL;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.size[axis] >= 0)
            continue;
        if (unknown || shape.size[axis] != -1)
            argument_fail(call, 1, TD_BAD_SHAPE, "may hold one -1, and no other negative size");
        unknown = &shape.size[axis];
        *unknown = 1;
    }

    int64_t elements = td_shape_elements(&x->shape);
    bool fits = td_shape_is_valid(&shape) && (!unknown || td_shape_elements(&shape) > 0);
    if (fits && unknown)
        *unknown = elements / td_shape_elements(&shape);
    if (!fits || td_shape_elements(&shape) != elements) {
        argument_fail(call, 1, TD_BAD_SHAPE, "%s cannot hold the elements of %s",
                      td_shape_format(&given).text, td_shape_format(&x->shape).text);
    }
    return value_of_tensor(build_reshape(call->compiler, x, &shape));
}
