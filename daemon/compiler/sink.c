/*
 * A view between two elementwise expressions would split them into two programs with a strip of f32
 * between. Moved below the first, it lets them be one, and a transpose then moves the narrow input.
 */
#include "daemon/compiler/sink.h"

#include "daemon/compiler/rewrite.h"
#include "daemon/compiler/view.h"

/* The part of the view's map that concerns an operand, which may be broadcast. */
static struct node *view_operand(struct compiler *compiler, struct node *operand,
                                 const struct node *view)
{
    const struct view_map *whole = view->parameters;
    int missing = view->inputs[0]->shape.rank - operand->shape.rank;
    struct view_map map = {0};
    struct td_shape shape = view->shape;
    for (int axis = 0; axis < operand->shape.rank; axis++)
        map.start[axis] = operand->shape.size[axis] > 1 ? whole->start[missing + axis] : 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t source = whole->source[axis] - missing;
        bool moves = source >= 0 && operand->shape.size[source] > 1;
        map.source[axis] = moves ? source : VIEW_NO_SOURCE;
        map.step[axis] = moves ? whole->step[axis] : 0;
        shape.size[axis] = moves ? shape.size[axis] : 1;
    }
    return build_view(compiler, operand, &map, &shape);
}

static bool can_sink_into(const struct rewriting *rewriting, const struct node *node,
                          const struct node *view)
{
    return node->type->kind == NODE_ELEMENTWISE && !node->stored &&
           rewriting->user_count[node->index] == 1 &&
           td_shape_equal(&node->shape, &view->inputs[0]->shape);
}

/* The view, as applied to an original node of the expression below it. */
static struct node *sink(const struct rewriting *rewriting, const struct node *node,
                         const struct node *view)
{
    struct node *rewritten = rewriting->rewritten[node->index];
    if (node->shape.rank == 0)
        return rewritten;
    if (!can_sink_into(rewriting, node, view))
        return view_operand(rewriting->compiler, rewritten, view);

    struct node *inputs[2];
    for (int i = 0; i < node->input_count; i++) {
        bool repeats = i == 1 && node->inputs[1] == node->inputs[0];
        inputs[i] = repeats ? inputs[0] : sink(rewriting, node->inputs[i], view);
    }
    struct node prototype = *node;
    prototype.shape = view->shape;
    prototype.inputs = inputs;
    return build_node(rewriting->compiler, &prototype);
}

static struct node *rewrite_input(const struct rewriting *rewriting, const struct node *user,
                                  const struct node *input)
{
    struct box whole = box_whole(&input->shape);
    bool sinks = user && user->type->kind == NODE_ELEMENTWISE && input->type->kind == NODE_VIEW &&
                 !input->stored && rewriting->user_count[input->index] == 1 &&
                 box_elements(&whole) > 1 && can_sink_into(rewriting, input->inputs[0], input) &&
                 !view_repeats(input, &whole);
    return sinks ? sink(rewriting, input->inputs[0], input) : rewriting->rewritten[input->index];
}

void sink_views(struct compiler *compiler)
{
    rewrite_graph(compiler, NODE_VIEW, rewrite_input);
}
