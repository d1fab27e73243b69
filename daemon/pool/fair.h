/*
 * Weighted fair sharing over a tree.
 *
 * Each node counts the time that its leaves have used, divided by its weight. To choose a leaf,
 * walk down from the root, always to the waiting child that has used least. So what a node gets
 * does not depend on how many leaves it has, and no weight is small enough to starve.
 *
 * A node that was idle comes back a little behind its siblings, never far: enough to send a short
 * request to the front and to make up for the gaps between one client's requests, but not enough to
 * save up. When no sibling waits, nobody is being deprived, and all of them start level again.
 *
 * Nothing here locks.
 */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

enum fair_need {
    /* The event loop's thread, to read, decode or reply. */
    FAIR_LOOP = 1,
    /* Any thread, to run tiles. */
    FAIR_TILES = 2,
};

struct fair_node {
    struct fair_node *parent;
    TAILQ_ENTRY(fair_node) link;
    unsigned needs;
    double cost_per_nanosecond;
    /* A double, because it grows for as long as the daemon runs. */
    double used;

    /* The children that need something, longest unchosen first. */
    TAILQ_HEAD(, fair_node) waiting;
    int needing_loop;
    int needing_tiles;
    /* No child counts as having used less than `least_used`, and none has used more. */
    double least_used;
    double most_used;
};

/* `parent` is NULL for the root. A node that needs nothing can be freed, or initialised again. */
void fair_init(struct fair_node *node, struct fair_node *parent, double weight);

void fair_set_needs(struct fair_node *leaf, unsigned needs);

/* The most deserving leaf that has one of these needs, or NULL. */
struct fair_node *fair_choose(struct fair_node *root, unsigned needs);

void fair_charge(struct fair_node *leaf, int64_t nanoseconds);
