/* Rebuilds the graph from the inputs up, for a rule that gives some nodes better inputs. */
#pragma once

#include "daemon/compiler/compiler.h"

struct rewriting {
    struct compiler *compiler;
    int node_count;
    /* By node of the original graph. Only users that an output depends on count. */
    int *user_count;
    bool *is_live;
    struct node **rewritten;
};

/* Takes original nodes, and returns what `user` (NULL for an output) is to read for `input`. */
typedef struct node *rewrite_rule(const struct rewriting *rewriting, const struct node *user,
                                  const struct node *input);

/* The rule concerns nodes of one kind, so a graph with none is left as it is. */
void rewrite_graph(struct compiler *compiler, enum node_kind kind, rewrite_rule *rule);
