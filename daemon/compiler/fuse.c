#include "daemon/compiler/fuse.h"

struct gathering {
    struct compiler *compiler;
    struct expression expression;
};

/* `term_of` is shared by all expressions, so an entry counts only if this one's term agrees. */
static int find_term(const struct gathering *gathering, const struct node *node)
{
    const struct expression *expression = &gathering->expression;
    int term = gathering->compiler->term_of[node->index];
    bool is_gathered = term >= 0 && term < expression->term_count;
    return is_gathered && expression->terms[term].node == node ? term : NO_TERM;
}

static int gather(struct gathering *gathering, struct node *node, bool is_result)
{
    struct expression *expression = &gathering->expression;
    int index = find_term(gathering, node);
    if (index != NO_TERM)
        return index;

    struct term term = {OP_LOAD, LANES_I32, node->dtype, NO_TERM, NO_TERM, node};
    bool fuses = node->type->kind == NODE_ELEMENTWISE && !node->stored &&
                 td_shape_equal(&node->shape, &expression->results[0]->shape);
    if (is_result || fuses) {
        const struct elementwise *elementwise = node->parameters;
        term.operation = elementwise->operation;
        term.lanes = elementwise->lanes;
        term.left = gather(gathering, node->inputs[0], false);
        if (node->input_count == 2)
            term.right = gather(gathering, node->inputs[1], false);
    }

    index = expression->term_count++;
    expression->terms = compile_grow(gathering->compiler, expression->terms, index, sizeof term);
    expression->terms[index] = term;
    gathering->compiler->term_of[node->index] = index;
    return index;
}

/* The results are in the order of their index, so one that another uses is gathered first. */
struct expression expression_gather(struct compiler *compiler, struct node *const *results,
                                    int count)
{
    struct gathering gathering = {compiler,
                                  {.results = results, .result_count = count, .lanes = LANES_I32}};
    int *result_terms = compile_borrow(compiler, (size_t)count, sizeof *result_terms);
    for (int i = 0; i < count; i++)
        result_terms[i] = gather(&gathering, results[i], true);
    gathering.expression.result_terms = result_terms;
    return gathering.expression;
}
