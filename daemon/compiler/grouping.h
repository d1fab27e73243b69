/* Decides which nodes are stored, and which are computed together. */
#pragma once

#include "daemon/compiler/compiler.h"

struct member {
    struct node *node;
    /* The longest way to an output, counting only edges that are not elementwise within one shape.
     */
    int height;
    /* Equal for the connected elementwise nodes of one shape and height. Others stand alone. */
    int group;
    /* The group's stored nodes are computed in one pass. */
    bool shares_pass;
};

/*
 * Given the outputs marked as stored, lists the nodes that they need, with users before their
 * inputs and each group in one run, and marks what else must be stored. Returns how many there are.
 */
int grouping_decide(struct compiler *compiler, struct member **members);
