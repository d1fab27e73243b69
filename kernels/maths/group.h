/*
 * Arithmetic on several vectors at once. These functions are long chains of dependent steps, on
 * which an in-order core would mostly wait. Written on groups, a formula reads as it would for one
 * number, and comes out with its independent chains interleaved.
 */
#pragma once

#include "kernels/maths/coefficients.h"

/* A function with many values alive at once asks for fewer. */
#ifndef GROUP_VECTORS
#define GROUP_VECTORS STAGE_VECTORS
#endif

typedef struct {
    vf32 v[GROUP_VECTORS];
} group;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name to declare. */
#define EACH_VECTOR(i) UNROLLED for (int i = 0; i < GROUP_VECTORS; i++)

enum {
    FRACTION_BITS = 23,
    FRACTION_MASK = (1 << FRACTION_BITS) - 1,
    BITS_OF_ONE = 127 << FRACTION_BITS,
};

SIMD_INLINE group splat(float x)
{
    group result;
    EACH_VECTOR (i)
        result.v[i] = vf32_splat(x);
    return result;
}

SIMD_INLINE group add(group a, group b)
{
    EACH_VECTOR (i)
        a.v[i] = vf32_add(a.v[i], b.v[i]);
    return a;
}

SIMD_INLINE group subtract(group a, group b)
{
    EACH_VECTOR (i)
        a.v[i] = vf32_subtract(a.v[i], b.v[i]);
    return a;
}

SIMD_INLINE group multiply(group a, group b)
{
    EACH_VECTOR (i)
        a.v[i] = vf32_multiply(a.v[i], b.v[i]);
    return a;
}

SIMD_INLINE group divide(group a, group b)
{
    EACH_VECTOR (i)
        a.v[i] = vf32_divide(a.v[i], b.v[i]);
    return a;
}

SIMD_INLINE group absolute(group x)
{
    EACH_VECTOR (i)
        x.v[i] = vf32_abs(x.v[i]);
    return x;
}

/* a * b + c, rounded once or twice. */
SIMD_INLINE group multiply_add(group a, group b, group c)
{
    EACH_VECTOR (i)
        a.v[i] = vf32_multiply_add(a.v[i], b.v[i], c.v[i]);
    return a;
}

/* The top 12 bits of each significand, so that the product of two is exact. */
SIMD_INLINE group top_half(group x)
{
    EACH_VECTOR (i)
        x.v[i] = (vf32)((vu32)x.v[i] & 0xfffff000);
    return x;
}

/* a * b + c where the two nearly cancel, so that the product must not be rounded first. */
SIMD_INLINE group residual(group a, group b, group c)
{
    if (SIMD_HAS_FMA)
        return multiply_add(a, b, c);
    group a_top = top_half(a);
    group b_top = top_half(b);
    group rest = multiply_add(a_top, subtract(b, b_top), multiply(subtract(a, a_top), b));
    return add(multiply_add(a_top, b_top, c), rest);
}

SIMD_INLINE group horner(group x, const every_lane *coefficients, int count)
{
    group sum;
    EACH_VECTOR (i)
        sum.v[i] = vf32_load(coefficients[count - 1]);
    UNROLLED
    for (int term = count - 2; term >= 0; term--) {
        group addend;
        EACH_VECTOR (i)
            addend.v[i] = table_addend(coefficients[term]);
        sum = multiply_add(sum, x, addend);
    }
    return sum;
}

#define POLYNOMIAL(x, coefficients) horner(x, coefficients, sizeof(coefficients) / sizeof(vf32))

/* For look_up(), from the bits of x from bit `lowest` up. */
SIMD_INLINE group index_from(group x, int lowest)
{
    EACH_VECTOR (i)
        x.v[i] = (vf32)table_index((vu32)x.v[i], lowest);
    return x;
}

SIMD_INLINE group look_up(const float table[TABLE_SIZE], group index)
{
    EACH_VECTOR (i)
        index.v[i] = table_look_up(table, (vu32)index.v[i]);
    return index;
}
