/*
 * Arranges any set of axes as the [outer, length, inner] of a reduction, with as little copying as
 * its result allows. Strides may guide that only where no order of the elements can change a bit.
 */
#include "daemon/compiler/functions/axes.h"

#include "daemon/compiler/functions/sizes.h"
#include "daemon/compiler/range.h"
#include "daemon/compiler/reshape.h"
#include "daemon/compiler/view.h"

#include <stdlib.h>

enum {
    /* To reduce this many adjacent elements first is cheaper than to copy them beside the rest. */
    LEAST_STAGE_LENGTH = 256,
    /* A float sum takes no more axes into a stage this long, since one axis suits any strides. */
    AMPLE_STAGE_LENGTH = 512,
};

struct arrangement {
    struct node *x;
    /* The axes of x, outermost first. The other members follow this order too. */
    int order[TD_MAX_RANK];
    int64_t size[TD_MAX_RANK];
    int64_t stride[TD_MAX_RANK];
    bool reduced[TD_MAX_RANK];
};

/* An axis that repeats its elements costs least outermost. */
static int64_t distance(int64_t stride)
{
    return stride == 0 ? INT64_MAX : llabs(stride);
}

static struct arrangement arrange(struct node *x, const bool *reduced, bool by_memory)
{
    int64_t stride[TD_MAX_RANK];
    if (by_memory)
        find_strides(x, stride);
    else
        memcpy(stride, td_layout_dense(x->dtype, &x->shape).stride, sizeof stride);

    struct arrangement arranged = {.x = x};
    int *order = arranged.order;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int place = axis;
        for (; place > 0 && distance(stride[order[place - 1]]) < distance(stride[axis]); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    for (int i = 0; i < x->shape.rank; i++) {
        arranged.size[i] = x->shape.size[order[i]];
        arranged.stride[i] = stride[order[i]];
        arranged.reduced[i] = reduced[order[i]] && arranged.size[i] > 1;
    }
    return arranged;
}

/* -1 if there is none. */
static int last_reduced(const struct arrangement *arranged)
{
    int last = arranged->x->shape.rank - 1;
    while (last >= 0 && !arranged->reduced[last])
        last--;
    return last;
}

/* x as [1, outer, length, inner]. The reduced axes gather where the last of them is. */
static struct node *gather(struct compiler *compiler, const struct arrangement *arranged)
{
    int last = last_reduced(arranged);
    struct td_shape gathered = {REDUCTION_RANK, {1, 1, 1, 1}};
    int axes[TD_MAX_RANK];
    int placed = 0;
    for (int group = AXIS_OUTER; group <= AXIS_INNER; group++) {
        for (int i = 0; i < arranged->x->shape.rank; i++) {
            int kept_group = i < last ? AXIS_OUTER : AXIS_INNER;
            if (group == (arranged->reduced[i] ? AXIS_LENGTH : kept_group)) {
                axes[placed++] = arranged->order[i];
                gathered.size[group] *= arranged->size[i];
            }
        }
    }
    return build_reshape(compiler, build_transpose(compiler, arranged->x, axes), &gathered);
}

/* Gives the result of reducing gather() the axes of x again. */
static struct node *scatter(struct compiler *compiler, const struct arrangement *arranged,
                            struct node *result)
{
    struct td_shape shape = {.rank = arranged->x->shape.rank};
    int axes[TD_MAX_RANK];
    for (int i = 0; i < shape.rank; i++) {
        shape.size[i] = arranged->reduced[i] ? 1 : arranged->size[i];
        axes[arranged->order[i]] = i;
    }
    return build_transpose(compiler, build_reshape(compiler, result, &shape), axes);
}

/* Leaves only the innermost evenly spaced run of reduced axes, if that is long and is not all. */
static bool keep_first_stage(struct arrangement *arranged, int64_t ample_length)
{
    int last = last_reduced(arranged);
    int64_t length = 1;
    int i = last;
    for (; i >= 0; i--) {
        bool continues = length < ample_length && arranged->reduced[i] &&
                         arranged->stride[i] == length * arranged->stride[last];
        if (!continues && arranged->size[i] > 1)
            break;
        length *= arranged->size[i];
    }
    bool leaves_some = false;
    for (; i >= 0 && length >= LEAST_STAGE_LENGTH; i--) {
        leaves_some |= arranged->reduced[i];
        arranged->reduced[i] = false;
    }
    return leaves_some;
}

static int count_axes(const bool *flags, int rank)
{
    int count = 0;
    for (int axis = 0; axis < rank; axis++)
        count += flags[axis];
    return count;
}

static bool is_plain_tree(const struct arrangement *arranged)
{
    int rank = arranged->x->shape.rank;
    return count_axes(arranged->reduced, rank) == 1 &&
           sum_is_plain_tree(product_between(arranged->size, last_reduced(arranged) + 1, rank));
}

/* A float sum's row-major arrangement, or that of its memory if that adds in the same order. */
static struct arrangement follow_memory(const struct arrangement *row_major)
{
    bool reduced[TD_MAX_RANK];
    for (int i = 0; i < row_major->x->shape.rank; i++)
        reduced[row_major->order[i]] = row_major->reduced[i];
    struct arrangement by_memory = arrange(row_major->x, reduced, true);
    return is_plain_tree(row_major) && is_plain_tree(&by_memory) ? by_memory : *row_major;
}

static struct node *build_float_sum(struct compiler *compiler, struct arrangement arranged)
{
    /* No sum within a block of small integers is rounded, so integers give it the same bits. */
    const double largest_term = 0x1p24 / REDUCE_LONGEST_ROW;
    struct range range = range_of_node(compiler, arranged.x);
    if (range.lowest < -largest_term || range.highest > largest_term ||
        arranged.x->type->kind != NODE_ELEMENTWISE)
        return build_reduction(compiler, REDUCE_SUM, gather(compiler, &arranged));

    arranged.x = build_as_integers(compiler, arranged.x);
    struct node *sums = build_first_blocks(compiler, REDUCE_SUM, gather(compiler, &arranged));
    sums = build_cast(compiler, sums, TD_F32);
    return sums->shape.size[AXIS_LENGTH] > 1 ? build_reduction(compiler, REDUCE_SUM, sums) : sums;
}

static struct node *build_index(struct compiler *compiler, enum reduction reduction, struct node *x,
                                const bool *reduced)
{
    struct arrangement arranged = arrange(x, reduced, count_axes(reduced, x->shape.rank) == 1);
    struct node *ranks = build_reduction(compiler, reduction, gather(compiler, &arranged));
    return scatter(compiler, &arranged, build_slice(compiler, ranks, AXIS_PLANE, 1, 1, 1));
}

struct node *build_reduction_over(struct compiler *compiler, enum reduction reduction,
                                  struct node *x, const bool *reduced)
{
    if (reduction == REDUCE_ARGMAX || reduction == REDUCE_ARGMIN)
        return build_index(compiler, reduction, x, reduced);
    bool unfinished = true;
    while (unfinished) {
        bool is_sum = reduction == REDUCE_SUM;
        struct arrangement arranged = arrange(x, reduced, !is_sum);
        unfinished = keep_first_stage(&arranged, is_sum ? AMPLE_STAGE_LENGTH : INT64_MAX);
        if (is_sum) {
            arranged = follow_memory(&arranged);
            x = build_float_sum(compiler, arranged);
        } else {
            x = build_reduction(compiler, reduction, gather(compiler, &arranged));
        }
        x = scatter(compiler, &arranged, x);
    }
    return x;
}

struct node *build_exact_sum_over(struct compiler *compiler, struct node *x, const bool *reduced,
                                  int32_t divisor)
{
    struct arrangement arranged = arrange(x, reduced, true);
    struct arrangement stage = arranged;
    if (x->dtype != TD_I32 && keep_first_stage(&stage, INT64_MAX)) {
        struct node *rows = gather(compiler, &stage);
        /* The sums of longer rows might not fit i32. */
        if (rows->shape.size[AXIS_LENGTH] <= REDUCE_LONGEST_ROW) {
            x = scatter(compiler, &stage, build_reduction(compiler, REDUCE_SUM, rows));
            arranged = arrange(x, reduced, true);
        }
    }
    struct node *sum = build_exact_sum(compiler, gather(compiler, &arranged), divisor);
    return scatter(compiler, &arranged, sum);
}
