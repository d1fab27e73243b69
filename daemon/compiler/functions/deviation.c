#include "daemon/compiler/functions/deviation.h"

#include "daemon/compiler/elementwise.h"
#include "daemon/compiler/view.h"

static bool is_square(const struct node *node)
{
    return node_is_square(node) && node->dtype == TD_F32;
}

static struct node *build_broadcast(struct compiler *compiler, struct node *x,
                                    const struct td_shape *shape)
{
    struct view_map map = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        int source = axis - (shape->rank - x->shape.rank);
        bool moves = source >= 0 && x->shape.size[source] == shape->size[axis];
        map.source[axis] = moves ? source : VIEW_NO_SOURCE;
        map.step[axis] = moves;
    }
    return build_view(compiler, x, &map, shape);
}

bool deviation_find(struct compiler *compiler, struct node *terms,
                    const struct td_shape *centres_shape, struct deviation *deviation)
{
    if (!is_square(terms))
        return false;
    deviation->plane = is_square(terms->inputs[0]);
    const struct node *difference =
        deviation->plane ? terms->inputs[0]->inputs[0] : terms->inputs[0];
    if (!node_applies(difference, OP_SUBTRACT))
        return false;

    struct node *x = difference->inputs[0];
    struct node *centres = difference->inputs[1];
    struct td_shape both;
    shape_broadcast(&centres->shape, centres_shape, &both);
    if (!td_shape_equal(&x->shape, &terms->shape) || !td_shape_equal(&both, centres_shape))
        return false;
    deviation->x = node_applies(x, OP_TO_F32) ? x->inputs[0] : x;
    deviation->centres = build_broadcast(compiler, centres, centres_shape);
    return true;
}
