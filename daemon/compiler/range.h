/*
 * Interval analysis. The language says that `abs(a - b) > 25` on u8 frames is f32 arithmetic, but
 * where every value is a small integer, narrow integers give the same result, and two or four times
 * as many of them fit a vector.
 */
#pragma once

#include "daemon/compiler/compiler.h"
#include "kernels/map/map.h"

/* The value is an integer in this interval. Infinite bounds mean that nothing is known. */
struct range {
    double lowest;
    double highest;
};

extern const struct range range_unknown;

struct range range_of_dtype(enum td_dtype dtype);
bool range_fits(struct range range, enum td_dtype dtype);
/* Whether it fits 16 bits, signed or not. */
bool range_is_short(struct range range);
struct range range_enclose(struct range a, struct range b);

/* For known operands. Unknown for an operation that integer lanes do not have. */
struct range range_of_operation(enum operation operation, enum td_dtype dtype, struct range a,
                                struct range b);

/* The plan then serves only the numbers in that range. */
struct range range_of_constant(struct compiler *compiler, const struct node *node);

/* Known only if every step to it fits 16 bits. */
struct range range_of_node(struct compiler *compiler, const struct node *node);

/* An f32 expression as the narrowest integers that hold it, or else x. -0 becomes 0. */
struct node *build_as_integers(struct compiler *compiler, struct node *x);

/* The same, but only where a cast back to f32 gives every bit again. */
struct node *build_as_exact_integers(struct compiler *compiler, struct node *x);
