#include "daemon/compiler/build.h"

#include "daemon/compiler/compiler.h"
#include "daemon/compiler/hash.h"

enum {
    /* An operation adds a few nodes: conversions, constants, the parts of a reduction. */
    MAX_NODES = 16 * TD_MAX_OPERATIONS,
};

struct node_link {
    struct node *node;
    struct node_link *next;
};

static size_t input_bytes(const struct node *node)
{
    return (size_t)node->input_count * sizeof(struct node *);
}

static bool same_bytes(const void *a, const void *b, size_t bytes)
{
    return bytes == 0 || memcmp(a, b, bytes) == 0;
}

static bool same_node(const struct node *a, const struct node *b)
{
    return a->type == b->type && a->dtype == b->dtype && a->input_count == b->input_count &&
           a->parameter_bytes == b->parameter_bytes && td_shape_equal(&a->shape, &b->shape) &&
           same_bytes(a->inputs, b->inputs, input_bytes(a)) &&
           same_bytes(a->parameters, b->parameters, a->parameter_bytes);
}

struct node *build_node(struct compiler *compiler, const struct node *prototype)
{
    if (!td_shape_is_valid(&prototype->shape)) {
        compile_fail(compiler, compiler->here, TD_LIMIT, "the shape %s has more than %d elements",
                     td_shape_format(&prototype->shape).text, TD_MAX_ELEMENTS);
    }

    uint64_t hash = hash_bytes(0, prototype->inputs, input_bytes(prototype));
    hash = hash_bytes(hash, prototype->parameters, prototype->parameter_bytes);
    struct node_link **bucket = &compiler->node_buckets[hash % COMPILER_BUCKETS];
    for (struct node_link *link = *bucket; link; link = link->next) {
        if (same_node(link->node, prototype))
            return link->node;
    }
    if (compiler->node_count == MAX_NODES)
        compile_fail(compiler, compiler->here, TD_LIMIT, "the program has too many operations");

    struct node *node = compile_keep_copy(compiler, prototype, 1, sizeof *node);
    node->inputs = compile_keep_copy(compiler, prototype->inputs, 1, input_bytes(prototype));
    node->parameters = compile_keep_copy(compiler, prototype->parameters, 1, node->parameter_bytes);
    node->index = compiler->node_count++;
    compiler->nodes = compile_grow(compiler, compiler->nodes, node->index, sizeof(struct node *));
    compiler->nodes[node->index] = node;

    struct node_link *link = compile_borrow(compiler, 1, sizeof *link);
    *link = (struct node_link){node, *bucket};
    *bucket = link;
    return node;
}
