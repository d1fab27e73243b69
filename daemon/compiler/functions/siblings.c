/*
 * Three pairs share a pass: the best score and its class, the two ends of a range, and a sum and
 * the sum of its squares. Each half of a pair is rewritten by itself, as a plane of a node that
 * holds both. Equal nodes merge, so the two halves meet there. The sums of a variance and a
 * kurtosis are such a pair too (deviation.h).
 */
#include "daemon/compiler/functions/siblings.h"

#include "daemon/compiler/elementwise.h"
#include "daemon/compiler/functions/deviation.h"
#include "daemon/compiler/functions/reduction.h"
#include "daemon/compiler/reshape.h"
#include "daemon/compiler/rewrite.h"

static const struct reduce_parameters *parameters_of(const struct node *node)
{
    return node->parameters;
}

static bool reduces_by(const struct node *node, enum reduction reduction)
{
    return node->type->kind == NODE_REDUCE && parameters_of(node)->divisor == 0 &&
           parameters_of(node)->reduction == reduction;
}

/* Whether it is the first of the nodes that reduce an axis. */
static bool starts(const struct node *node, enum reduction reduction)
{
    return reduces_by(node, reduction) && parameters_of(node)->span == 1;
}

static bool is_reduced_by(const struct rewriting *rewriting, const struct node *x,
                          enum reduction reduction)
{
    for (int i = x->index + 1; i < rewriting->node_count; i++) {
        const struct node *node = rewriting->compiler->nodes[i];
        if (rewriting->is_live[i] && starts(node, reduction) && node->inputs[0] == x)
            return true;
    }
    return false;
}

/* Not for floats: to argmax -0 and +0 tie, and to amax they do not. */
static bool has_ranks(const struct rewriting *rewriting, const struct node *x, bool is_largest)
{
    return x->dtype != TD_F32 &&
           is_reduced_by(rewriting, x, is_largest ? REDUCE_ARGMAX : REDUCE_ARGMIN);
}

static struct node *build_plane(struct compiler *compiler, struct node *pair, int plane)
{
    return build_slice(compiler, pair, AXIS_PLANE, plane, 1, 1);
}

static struct node *build_from_ranks(struct compiler *compiler, struct node *x, bool is_largest)
{
    struct node *ranks = build_reduction(compiler, is_largest ? REDUCE_ARGMAX : REDUCE_ARGMIN, x);
    struct node *best = build_plane(compiler, ranks, 0);
    if (!is_largest) {
        /* The key for the smallest is the value with every bit flipped. */
        struct node *ones = build_filled(compiler, TD_I32, &(struct td_shape){0}, -1);
        struct elementwise subtract = {OP_SUBTRACT, LANES_I32};
        best = build_elementwise(compiler, subtract, TD_I32, ones, best);
    }
    return build_cast(compiler, best, x->dtype);
}

/* NULL if the node has nothing to share, here and below. */
static struct node *share_extreme(const struct rewriting *rewriting, const struct node *node)
{
    bool is_largest = reduces_by(node, REDUCE_MAX);
    const struct node *first = node;
    while (parameters_of(first)->span > 1)
        first = first->inputs[0];
    const struct node *x = first->inputs[0];
    struct node *rewritten = rewriting->rewritten[x->index];

    if (has_ranks(rewriting, x, is_largest)) {
        bool is_last = node->shape.size[AXIS_LENGTH] == 1;
        return is_last ? build_from_ranks(rewriting->compiler, rewritten, is_largest) : NULL;
    }
    if (node != first || has_ranks(rewriting, x, !is_largest) ||
        !is_reduced_by(rewriting, x, is_largest ? REDUCE_MIN : REDUCE_MAX))
        return NULL;
    struct node *range = build_first_blocks(rewriting->compiler, REDUCE_RANGE, rewritten);
    return build_plane(rewriting->compiler, range, is_largest ? 0 : 1);
}

/* Whether it shows `x * x`, and nothing else needs that product. */
static bool shows_square(const struct rewriting *rewriting, const struct node *node)
{
    node = node_shown_by(node);
    return node_is_square(node) && !node->stored && rewriting->user_count[node->index] == 1;
}

/* What shows `x` as this shows `x * x`. */
static struct node *build_root(struct compiler *compiler, const struct node *square)
{
    return build_shown_alike(compiler, square, node_shown_by(square)->inputs[0]);
}

static bool square_is_summed(const struct rewriting *rewriting, const struct node *x)
{
    for (int i = 0; i < rewriting->node_count; i++) {
        const struct node *node = rewriting->compiler->nodes[i];
        if (rewriting->is_live[i] && starts(node, REDUCE_SUM) &&
            td_shape_equal(&node->inputs[0]->shape, &x->shape) &&
            shows_square(rewriting, node->inputs[0]) &&
            build_root(rewriting->compiler, node->inputs[0]) == x)
            return true;
    }
    return false;
}

/* Whether x shows the squares of terms that are summed too, and are no squares themselves. */
static bool root_is_summed(const struct rewriting *rewriting, const struct node *x)
{
    return shows_square(rewriting, x) && !node_is_square(node_shown_by(x)->inputs[0]) &&
           is_reduced_by(rewriting, build_root(rewriting->compiler, x), REDUCE_SUM);
}

/* A sum of squares gains even with no sibling, since the squares need no strip. */
static struct node *share_sum(const struct rewriting *rewriting, const struct node *node)
{
    struct compiler *compiler = rewriting->compiler;
    const struct node *x = node->inputs[0];
    struct node *rewritten = rewriting->rewritten[x->index];
    struct node *deviations =
        root_is_summed(rewriting, x) ? NULL : build_deviation_sums(compiler, rewritten);
    if (deviations)
        return deviations;
    if (square_is_summed(rewriting, x))
        return build_plane(compiler, build_first_blocks(compiler, REDUCE_MOMENTS, rewritten), 0);
    if (!shows_square(rewriting, x))
        return NULL;
    struct node *root = build_root(compiler, rewritten);
    return build_plane(compiler, build_first_blocks(compiler, REDUCE_MOMENTS, root), 1);
}

static struct node *share_input(const struct rewriting *rewriting, const struct node *user,
                                const struct node *input)
{
    (void)user;
    struct node *shared = NULL;
    if (reduces_by(input, REDUCE_MAX) || reduces_by(input, REDUCE_MIN))
        shared = share_extreme(rewriting, input);
    else if (starts(input, REDUCE_SUM) && input->dtype == TD_F32)
        shared = share_sum(rewriting, input);
    return shared ? shared : rewriting->rewritten[input->index];
}

void share_reductions(struct compiler *compiler)
{
    rewrite_graph(compiler, NODE_REDUCE, share_input);
}
