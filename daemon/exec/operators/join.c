/* Each piece computes its part of the box straight into the result. */
#include "daemon/compiler/join.h"

#include "daemon/exec/copy.h"

/* How many of the box's elements along an axis lie before a position. */
static int64_t count_before(const struct box *box, int axis, int64_t position)
{
    if (position <= box->start[axis])
        return 0;
    int64_t count = (position - box->start[axis] - 1) / box->step[axis] + 1;
    return count < box->count[axis] ? count : box->count[axis];
}

/* What a box takes of one piece. It may be empty. */
struct share {
    /* Counted from the piece's origin. */
    struct box part;
    /* How many of the box's elements come before it along each axis. */
    int64_t before[TD_MAX_RANK];
};

static struct share share_of_piece(const struct node *join, int index, const struct box *box)
{
    const struct origin *origin = (const struct origin *)join->parameters + index;
    struct share share = {.part = *box};
    for (int axis = 0; axis < box->rank; axis++) {
        int64_t position = origin->position[axis];
        int64_t first = count_before(box, axis, position);
        int64_t end = count_before(box, axis, position + join->inputs[index]->shape.size[axis]);
        share.before[axis] = first;
        share.part.start[axis] += first * box->step[axis] - position;
        share.part.count[axis] = end - first;
    }
    return share;
}

static void evaluate_piece(struct evaluation *evaluation, const struct node *join, int index,
                           const struct box *box, struct view result)
{
    struct share share = share_of_piece(join, index, box);
    if (box_elements(&share.part) == 0)
        return;
    for (int axis = 0; axis < box->rank; axis++)
        result = view_slice(result, axis, share.before[axis], share.part.count[axis]);
    evaluate_into(evaluation, join->inputs[index], &share.part, &result);
}

static bool repeats_one_element(const struct node *piece)
{
    if (!piece->resident)
        return false;
    for (int axis = 0; axis < piece->shape.rank; axis++) {
        if (piece->shape.size[axis] > 1 && piece->placement.stride[axis] != 0)
            return false;
    }
    return true;
}

bool fetch_border(const struct evaluation *evaluation, const struct node *join,
                  const struct box *box, struct view *border)
{
    for (int i = 0; i < join->input_count; i++) {
        const struct node *piece = join->inputs[i];
        if (!repeats_one_element(piece))
            continue;
        struct box part = share_of_piece(join, i, box).part;
        if (box_elements(&part) == box_elements(box)) {
            *border = evaluate_placement(evaluation, piece->dtype, &piece->placement, &part);
            return true;
        }
    }
    return false;
}

/* Channel by channel, each piece would write every few bytes. */
static void merge_pieces(struct evaluation *evaluation, const struct node *node, struct box box,
                         const struct view *result)
{
    const int last = box.rank - 1;
    bool is_packed = view_is_packed(result, box.rank);
    struct view pixels =
        is_packed ? *result : workspace_view(evaluation, node->dtype, &result->layout.shape);
    struct merge_job job = {
        .to = pixels.data,
        .piece_count = node->input_count,
        .channels = (int)box.count[last],
        .size = td_dtype_size(node->dtype),
        .streams = evaluation_streams_to(evaluation, pixels.data),
    };
    for (int i = 0; i < node->input_count; i++) {
        box.count[last] = node->inputs[i]->shape.size[last];
        job.pieces[i] = evaluate_fetch(evaluation, node->inputs[i], &box, box.rank).data;
    }
    /* The last piece is a plane. */
    job.pixels = (ptrdiff_t)box_elements(&box);
    evaluation->kernels->merge(&job);
    if (!is_packed)
        evaluate_copy(evaluation, result, &pixels);
}

void evaluate_join(struct evaluation *evaluation, const struct node *node, const struct box *box,
                   const struct view *result)
{
    const int last = box->rank - 1;
    if (join_merges(node) && box->count[last] == node->shape.size[last] &&
        result->layout.stride[last] == 1 &&
        box_elements(box) >= MERGE_LEAST_PIXELS * box->count[last]) {
        merge_pieces(evaluation, node, *box, result);
        return;
    }
    for (int i = 0; i < node->input_count; i++)
        evaluate_piece(evaluation, node, i, box, *result);
}
