/* Adds nodes to the graph. Equal nodes are merged, so a shared subexpression is computed once. */
#pragma once

#include "daemon/compiler/graph.h"
#include "kernels/map/map.h"

struct compiler;

/*
 * Copies the prototype, its inputs and its parameters. Fails with `limit` if the shape has too many
 * elements or the program too many operations. An empty node is never asked for a box.
 */
struct node *build_node(struct compiler *compiler, const struct node *prototype);

/* A tensor with one value everywhere, which takes no memory. */
struct node *build_filled(struct compiler *compiler, enum td_dtype dtype,
                          const struct td_shape *shape, double number);

/* As the language's casts. */
struct node *build_cast(struct compiler *compiler, struct node *x, enum td_dtype dtype);

/* One operation in f32, with NumPy's broadcasting. `b` is NULL if the operation takes none. */
struct node *build_float(struct compiler *compiler, enum operation operation, struct node *a,
                         struct node *b);

/* Axis i of the result is axis `axes[i]` of x. */
struct node *build_transpose(struct compiler *compiler, struct node *x, const int *axes);

/* `count` elements from `start`, `step` apart, all within x. */
struct node *build_slice(struct compiler *compiler, struct node *x, int axis, int64_t start,
                         int64_t count, int64_t step);

/* The same elements in row-major order. Free where strides can say it, and fused otherwise. */
struct node *build_reshape(struct compiler *compiler, struct node *x, const struct td_shape *shape);
