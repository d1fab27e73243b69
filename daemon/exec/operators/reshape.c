/* A box of a reshape lies within one row-major range of its input, which is a few boxes there. */
#include "daemon/compiler/reshape.h"

#include "daemon/exec/evaluate.h"

/* The largest box that starts the range and has no gaps in it. */
static struct box leading_box(const struct td_shape *shape, struct flat_range range)
{
    struct box box = box_whole(shape);
    int64_t position = range.first;
    int64_t room = range.count;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int64_t size = shape->size[axis];
        box.start[axis] = position % size;
        box.count[axis] = room < size - box.start[axis] ? room : size - box.start[axis];
        position /= size;
        room = box.count[axis] == size ? room / size : 1;
    }
    return box;
}

static void compute_range(struct evaluation *evaluation, const struct node *input,
                          struct flat_range range, char *data)
{
    while (range.count > 0) {
        struct box box = leading_box(&input->shape, range);
        struct td_shape shape = box_shape(&box);
        struct view piece = {.layout = td_layout_dense(input->dtype, &shape)};
        piece.data = data;
        evaluate_into(evaluation, input, &box, &piece);
        data += td_layout_bytes(&piece.layout);
        range.first += box_elements(&box);
        range.count -= box_elements(&box);
    }
}

void evaluate_reshape(struct evaluation *evaluation, const struct node *node, const struct box *box,
                      const struct view *result)
{
    struct flat_range range = reshape_range(node, box);
    if (range.count == box_elements(box) && td_layout_is_dense(&result->layout)) {
        compute_range(evaluation, node->inputs[0], range, result->data);
        return;
    }

    struct view view = {
        workspace_take(evaluation, (size_t)range.count * (size_t)td_dtype_size(node->dtype)),
        td_layout_dense(node->dtype, &node->shape),
    };
    compute_range(evaluation, node->inputs[0], range, view.data);
    view.layout.shape = result->layout.shape;
    for (int axis = 0; axis < box->rank; axis++)
        view.layout.stride[axis] *= box->step[axis];
    evaluation->kernels->copy(result, &view);
}
