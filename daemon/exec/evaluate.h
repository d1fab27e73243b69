/*
 * Computes boxes of a graph's nodes. Each operator pulls the boxes that it needs from its inputs,
 * and neither knows nor cares whether they lie in memory or are computed on the spot.
 */
#pragma once

#include "daemon/compiler/plan.h"
#include "kernels/kernels.h"

#include <stdlib.h>

/* One thread's state during one tile. */
struct evaluation {
    const struct kernels *kernels;
    /* The addresses that placements count from. */
    char *const *regions;
    /*
     * The workspace is a stack. What an operator takes or fetches is released when it returns; in a
     * loop it releases earlier by putting back an earlier `top`.
     */
    char *top;
    char *end;
    enum cache_use cache_use;
};

/* Aligned to 64 bytes. It holds whatever an earlier tile left, which may be another client's. */
static inline void *workspace_take(struct evaluation *evaluation, size_t bytes)
{
    char *memory = evaluation->top;
    bytes = (bytes + PLAN_ALIGNMENT - 1) / PLAN_ALIGNMENT * PLAN_ALIGNMENT;
    /* An operator's estimate was too low. Going on would overwrite other clients' work. */
    if (bytes > (size_t)(evaluation->end - memory))
        abort();
    evaluation->top += bytes;
    return memory;
}

static inline bool workspace_holds(const struct evaluation *evaluation, const void *data)
{
    const char *start = evaluation->end - PLAN_WORKSPACE_BYTES;
    return (uintptr_t)data - (uintptr_t)start < PLAN_WORKSPACE_BYTES;
}

struct view workspace_view(struct evaluation *evaluation, enum td_dtype dtype,
                           const struct td_shape *shape);

/*
 * A box of a node, to be read only: in place if it is in memory, else computed into the workspace.
 * Its last `packed_axes` axes are row-major with no gaps, at the cost of a copy if need be; the
 * others may have any strides. A client can change it at any moment, and it may end at the last
 * byte of a mapping.
 */
struct view evaluate_fetch(struct evaluation *evaluation, const struct node *node,
                           const struct box *box, int packed_axes);

/* Writes a box of a node to `result`, which has the box's shape and any strides. */
void evaluate_into(struct evaluation *evaluation, const struct node *node, const struct box *box,
                   const struct view *result);

/* As evaluate_into(), but computes a stored node and does not read it back. */
void evaluate_compute(struct evaluation *evaluation, const struct node *node, const struct box *box,
                      const struct view *result);

/* A box of a tensor that lies in memory. */
struct view evaluate_placement(const struct evaluation *evaluation, enum td_dtype dtype,
                               const struct placement *placement, const struct box *box);

/*
 * Writes every element of `result`, and no byte between them. The result has the box's shape, is
 * packed as `node->packed_axes` asks, and shares no byte with an input.
 */
typedef void evaluator(struct evaluation *evaluation, const struct node *node,
                       const struct box *box, const struct view *result);

evaluator evaluate_elementwise;
evaluator evaluate_view;
evaluator evaluate_reshape;
evaluator evaluate_join;
evaluator evaluate_take;
evaluator evaluate_nonzero;
evaluator evaluate_reduce;
evaluator evaluate_maxpool;
evaluator evaluate_avgpool;
evaluator evaluate_filter;
evaluator evaluate_resize;
evaluator evaluate_yuv;

/* evaluate_fetch() for a view of something that is computed: it copies nothing. */
struct view fetch_through_view(struct evaluation *evaluation, const struct node *node,
                               const struct box *box);

/* If the box lies in a border of one repeated element, a view of that, which copies nothing. */
bool fetch_border(const struct evaluation *evaluation, const struct node *join,
                  const struct box *box, struct view *border);
