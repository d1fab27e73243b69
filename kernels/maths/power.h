/*
 * The core of pow: x^y = 2^(y log2(x)), all in f32.
 *
 * The exponent multiplies any error in the logarithm, so that is kept as the sum of two floats. A
 * table gives a c near x's significand z, for which r = z/c - 1 is small and exact. Then log2(x) is
 * exponent + log2(c) + log2(1 + r).
 */
#pragma once

#include "kernels/maths/exponential.h"
#include "kernels/maths/logarithm.h"

/* Puts 1 inside the table's first piece, whose c is 1, so that nothing cancels around it. */
#define LOWEST_Z (1 - 0.25f / TABLE_SIZE)

struct log2 {
    group head;
    group tail;
};

/* Returns r, and sets `known` to exponent + log2(c). */
SIMD_INLINE group reduce_by_table(struct factored x, struct log2 *known)
{
    group index = index_from(x.position, FRACTION_BITS - TABLE_BITS);
    group inverse = look_up(log2_inverses, index);
    known->head = add(x.exponent, look_up(log2_heads, index));
    known->tail = look_up(log2_tails, index);
    if (SIMD_HAS_FMA)
        return multiply_add(x.z, inverse, splat(-1));
    /* The inverse has few bits, so both products are exact. */
    group top = top_half(x.z);
    return multiply_add(subtract(x.z, top), inverse, multiply_add(top, inverse, splat(-1)));
}

/* Splits y * log as n + f and returns f. `rounded` is n + `rounder`, whose last place is n's. */
SIMD_INLINE group split_product(struct log2 log, group y, float rounder, group *rounded)
{
    *rounded = multiply_add(add(log.head, log.tail), y, splat(rounder));
    group minus_n = subtract(splat(rounder), *rounded);
    return multiply_add(log.tail, y, residual(log.head, y, minus_n));
}

/* x^y for any x >= 0 or NaN, from a `power` and `log` that need be right only within range. */
SIMD_INLINE group finish_carefully(struct unscaled power, struct log2 log, group x, group y)
{
    group product = multiply(with_log_limits(add(log.head, log.tail), x), y);
    return saturate(scale_carefully(power), product, 152);
}
