#include "daemon/pool/fair.h"

#include "daemon/pool/clock.h"

#include <stddef.h>

/* How far a node may fall behind: about the kernel's time slice, which a client can lose. */
static const double most_credit = 4.0 * MILLISECOND;

static double larger(double a, double b)
{
    return a > b ? a : b;
}

void fair_init(struct fair_node *node, struct fair_node *parent, double weight)
{
    *node = (struct fair_node){.parent = parent, .cost_per_nanosecond = 1 / weight};
    TAILQ_INIT(&node->waiting);
    if (!parent)
        return;
    /* A newcomer starts level with the busy siblings: credit would reward reconnecting. */
    double level = parent->least_used + most_credit;
    node->used = level < parent->most_used ? level : parent->most_used;
}

static int change_in(enum fair_need need, unsigned before, unsigned after)
{
    return ((after & need) != 0) - ((before & need) != 0);
}

void fair_set_needs(struct fair_node *leaf, unsigned needs)
{
    for (struct fair_node *node = leaf; node->needs != needs; node = node->parent) {
        struct fair_node *parent = node->parent;
        unsigned before = node->needs;
        node->needs = needs;
        if (!parent)
            return;

        if (!before)
            TAILQ_INSERT_TAIL(&parent->waiting, node, link);
        else if (!needs)
            TAILQ_REMOVE(&parent->waiting, node, link);
        parent->needing_loop += change_in(FAIR_LOOP, before, needs);
        parent->needing_tiles += change_in(FAIR_TILES, before, needs);

        needs = (parent->needing_loop ? FAIR_LOOP : 0) | (parent->needing_tiles ? FAIR_TILES : 0);
        if (!needs)
            parent->least_used = parent->most_used;
    }
}

static struct fair_node *choose_child(struct fair_node *parent, unsigned needs)
{
    struct fair_node *best = NULL;
    struct fair_node *child;
    TAILQ_FOREACH (child, &parent->waiting, link) {
        child->used = larger(child->used, parent->least_used);
        if ((child->needs & needs) && (!best || child->used < best->used))
            best = child;
    }
    if (!best)
        return NULL;
    parent->least_used = larger(parent->least_used, best->used - most_credit);
    TAILQ_REMOVE(&parent->waiting, best, link);
    TAILQ_INSERT_TAIL(&parent->waiting, best, link);
    return best;
}

struct fair_node *fair_choose(struct fair_node *root, unsigned needs)
{
    struct fair_node *node = choose_child(root, needs);
    while (node && !TAILQ_EMPTY(&node->waiting))
        node = choose_child(node, needs);
    return node;
}

void fair_charge(struct fair_node *leaf, int64_t nanoseconds)
{
    double time = (double)nanoseconds;
    for (struct fair_node *node = leaf; node->parent; node = node->parent) {
        node->used += time * node->cost_per_nanosecond;
        node->parent->most_used = larger(node->parent->most_used, node->used);
    }
}
