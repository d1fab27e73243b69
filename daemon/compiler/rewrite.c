#include "daemon/compiler/rewrite.h"

#include "daemon/compiler/build.h"

static void count_users(const struct rewriting *rewriting)
{
    const struct compiler *compiler = rewriting->compiler;
    for (int i = 0; i < compiler->plan->output_count; i++)
        rewriting->is_live[compiler->plan->outputs[i].node->index] = true;
    for (int i = rewriting->node_count - 1; i >= 0; i--) {
        const struct node *node = compiler->nodes[i];
        for (int k = 0; k < node->input_count && rewriting->is_live[i]; k++) {
            bool squares = k == 1 && node->type->kind == NODE_ELEMENTWISE &&
                           node->inputs[1] == node->inputs[0];
            rewriting->user_count[node->inputs[k]->index] += !squares;
            rewriting->is_live[node->inputs[k]->index] = true;
        }
    }
}

static struct node *rewrite(const struct rewriting *rewriting, rewrite_rule *rule,
                            struct node *node)
{
    struct node **inputs = NULL;
    bool changed = false;
    for (int i = 0; i < node->input_count; i++) {
        inputs = compile_grow(rewriting->compiler, inputs, i, sizeof(struct node *));
        inputs[i] = rule(rewriting, node, node->inputs[i]);
        changed |= inputs[i] != node->inputs[i];
    }
    if (!changed)
        return node;
    struct node prototype = *node;
    prototype.inputs = inputs;
    struct node *rewritten = build_node(rewriting->compiler, &prototype);
    rewritten->stored |= node->stored;
    return rewritten;
}

static bool has_node_of(const struct compiler *compiler, enum node_kind kind)
{
    for (int i = 0; i < compiler->node_count; i++) {
        if (compiler->nodes[i]->type->kind == kind)
            return true;
    }
    return false;
}

void rewrite_graph(struct compiler *compiler, enum node_kind kind, rewrite_rule *rule)
{
    if (!has_node_of(compiler, kind))
        return;
    size_t count = (size_t)compiler->node_count;
    struct rewriting rewriting = {
        .compiler = compiler,
        .node_count = compiler->node_count,
        .user_count = compile_borrow(compiler, count, sizeof(int)),
        .is_live = compile_borrow(compiler, count, sizeof(bool)),
        .rewritten = compile_borrow(compiler, count, sizeof(struct node *)),
    };
    count_users(&rewriting);
    for (int i = 0; i < rewriting.node_count; i++) {
        if (rewriting.is_live[i])
            rewriting.rewritten[i] = rewrite(&rewriting, rule, compiler->nodes[i]);
    }

    struct plan *plan = compiler->plan;
    for (int i = 0; i < plan->output_count; i++) {
        plan->outputs[i].node = rule(&rewriting, NULL, plan->outputs[i].node);
        plan->outputs[i].node->stored = true;
    }
}
