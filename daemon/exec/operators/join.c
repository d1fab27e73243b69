/* Each piece computes its part of the box straight into the result. */
#include "daemon/compiler/join.h"

#include "daemon/exec/evaluate.h"

/* How many of the box's elements along an axis lie before a position. */
static int64_t count_before(const struct box *box, int axis, int64_t position)
{
    if (position <= box->start[axis])
        return 0;
    int64_t count = (position - box->start[axis] - 1) / box->step[axis] + 1;
    return count < box->count[axis] ? count : box->count[axis];
}

static void evaluate_piece(struct evaluation *evaluation, const struct node *piece,
                           const struct origin *origin, const struct box *box, struct view result)
{
    struct box part = *box;
    for (int axis = 0; axis < box->rank; axis++) {
        int64_t first = count_before(box, axis, origin->position[axis]);
        int64_t end = count_before(box, axis, origin->position[axis] + piece->shape.size[axis]);
        if (first == end)
            return;
        part.start[axis] += first * box->step[axis] - origin->position[axis];
        part.count[axis] = end - first;
        result = view_slice(result, axis, first, end - first);
    }
    evaluate_into(evaluation, piece, &part, &result);
}

static struct view take_planes(struct evaluation *evaluation, const struct td_layout *pixels)
{
    struct view planes = workspace_view(evaluation, pixels->dtype, &pixels->shape);
    int last = pixels->shape.rank - 1;
    for (int axis = 0; axis < last; axis++)
        planes.layout.stride[axis] /= pixels->shape.size[last];
    planes.layout.stride[last] = td_shape_elements(&pixels->shape) / pixels->shape.size[last];
    return planes;
}

void evaluate_join(struct evaluation *evaluation, const struct node *node, const struct box *box,
                   const struct view *result)
{
    const struct origin *origins = node->parameters;
    bool interleaves = join_interleaves(node) && result->layout.stride[box->rank - 1] == 1;
    struct view target = interleaves ? take_planes(evaluation, &result->layout) : *result;
    for (int i = 0; i < node->input_count; i++)
        evaluate_piece(evaluation, node->inputs[i], &origins[i], box, target);
    if (interleaves)
        evaluation->kernels->copy(result, &target);
}
