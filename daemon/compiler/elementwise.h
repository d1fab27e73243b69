/* Nodes that apply one operation of the stage machine to each element. */
#pragma once

#include "daemon/compiler/build.h"

struct elementwise {
    enum operation operation;
    /* LANES_F32 if the operands or the result are floats, else LANES_I32. */
    enum lanes lanes;
};

static inline enum lanes lanes_for(enum td_dtype dtype)
{
    return dtype == TD_F32 ? LANES_F32 : LANES_I32;
}

/* By NumPy's rule. False if the shapes do not fit; `result` may be either of them. */
bool shape_broadcast(const struct td_shape *a, const struct td_shape *b, struct td_shape *result);

/* The shapes must broadcast. `b` is NULL if the operation takes none. */
struct node *build_elementwise(struct compiler *compiler, struct elementwise elementwise,
                               enum td_dtype dtype, struct node *a, struct node *b);

const char *operation_name(enum operation operation);
/* For each vector, in the units of estimate.h. */
int operation_work(enum operation operation);

/* The part of an operand that a box of the result reads. */
struct box operand_box(const struct node *operand, const struct box *box);

static inline bool node_applies(const struct node *node, enum operation operation)
{
    return node->type->kind == NODE_ELEMENTWISE &&
           ((const struct elementwise *)node->parameters)->operation == operation;
}

static inline bool node_is_square(const struct node *node)
{
    return node_applies(node, OP_MULTIPLY) && node->inputs[0] == node->inputs[1];
}
