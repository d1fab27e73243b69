/*
 * x^y for any exponents.
 *
 * Worst error found: 1.02 ULP with FMA, at 0x1.10463ap+0 ^ 0x1.3248ep+10; 1.12 without, at
 * 0x1.1130fcp+0 ^ -0x1.4abc26p+10.
 */
#define GROUP_VECTORS (STAGE_VECTORS / 2)

#include "kernels/maths/power.h"

/* Puts 1 inside the table's first piece, whose c is 1, so that nothing cancels around it. */
#define LOWEST_Z (1 - 0.25f / TABLE_SIZE)

/* Returns r, exactly, and sets `known` to exponent + log2(c). */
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

/* To about 33 bits: enough for a result near either end of the range of floats. */
SIMD_INLINE struct log2 log2_precisely(struct factored x)
{
    struct log2 known;
    group r = reduce_by_table(x, &known);

    /* The first two terms of ln(1 + r), r - r^2/2, and what rounding took from them. */
    group minus_half_r = multiply(r, splat(-0.5f));
    group terms = multiply_add(minus_half_r, r, r);
    group terms_lost = residual(minus_half_r, r, subtract(r, terms));

    group head = multiply_add(terms, splat(log2_of_e[0]), known.head);
    group tail = add(known.tail, residual(terms, splat(log2_of_e[0]), subtract(known.head, head)));
    tail = multiply_add(terms, splat(log2_of_e[1]), tail);
    tail = multiply_add(terms_lost, splat(log2_of_e[0]), tail);
    tail = multiply_add(multiply(multiply(r, r), r), POLYNOMIAL(r, log2_cubic_series), tail);
    return (struct log2){head, tail};
}

/*
 * 2^(y * log), in steps of 1/TABLE_SIZE. The table leaves so little error before the last rounding
 * that a result such as 3^7, which a float can hold, comes out exactly.
 */
SIMD_INLINE struct unscaled exp2_precisely(struct log2 log, group y)
{
    group steps;
    group f = split_product(log, y, ROUNDER / TABLE_SIZE, &steps);
    group index = index_from(steps, 0);
    group head = look_up(exp2_heads, index);
    group excess = multiply_add(f, POLYNOMIAL(f, exp2_step_series), look_up(exp2_tails, index));
    EACH_VECTOR (i)
        steps.v[i] = (vf32)((vu32)steps.v[i] >> TABLE_BITS);
    return (struct unscaled){multiply_add(head, excess, head), steps};
}

SIMD_INLINE group pow_quickly(group x, group y)
{
    return scale_quickly(exp2_precisely(log2_precisely(factor_quickly(x, LOWEST_Z)), y));
}

/* C99's x^y, given |x|^y, which is NaN where the logarithm times y was. */
SIMD_INLINE vf32 with_special_cases(vf32 result, vf32 x, vf32 y)
{
    vf32 one = vf32_splat(1);
    vf32 half_y = vf32_multiply(y, vf32_splat(0.5f));
    mask32 whole = vf32_equal(vf32_round(y), y);
    mask32 odd = whole & (mask32)~vf32_equal(vf32_round(half_y), half_y);
    mask32 finite_negative = vf32_less(x, vf32_splat(0)) & vf32_less(vf32_splat(-INFINITY), x);

    result = vf32_select(vf32_equal(vf32_abs(x), one) | vf32_equal(y, vf32_splat(0)), one, result);
    result = vf32_select(odd, (vf32)((vi32)result | ((vi32)x & INT32_MIN)), result);
    return vf32_select(finite_negative & (mask32)~whole, vf32_splat(NAN), result);
}

SIMD_INLINE group pow_carefully(group x, group y)
{
    group size = absolute(x);
    struct log2 log = log2_precisely(factor_carefully(size, LOWEST_Z));
    group result = finish_carefully(exp2_precisely(log, y), log, size, y);
    EACH_VECTOR (i)
        result.v[i] = with_special_cases(result.v[i], x.v[i], y.v[i]);
    return result;
}

/* Whether every x is positive and normal, and every result is sure to be. */
SIMD_INLINE bool all_ordinary(const vf32 x[STAGE_VECTORS], const vf32 y[STAGE_VECTORS])
{
    /* The bits of x, less those of 1, are 2^23 log2(x), or at least ln(2) of that. */
    vf32 powers[STAGE_VECTORS];
    UNROLLED
    for (int i = 0; i < STAGE_VECTORS; i++)
        powers[i] = vf32_multiply(vf32_from_i32((vi32)((vu32)x[i] - BITS_OF_ONE)), y[i]);
    return all_near_one(x, 64) && all_smaller(powers, EXP_NORMAL_LIMIT * 0x1p23f);
}

SIMD_INLINE vf32 exponent_vector(const struct stage *stage, size_t index, int vector)
{
    return vf32_load(stage_block(stage, index, sizeof(float)) + vector * VECTOR_BYTES);
}

SIMD_INLINE group exponent_group(const struct stage *stage, size_t index, int first)
{
    group y;
    EACH_VECTOR (i)
        y.v[i] = exponent_vector(stage, index, first + i);
    return y;
}

GROUP_STAGE(stream_quick, pow_quickly(x, exponent_group(stage, index, first)))
GROUP_STAGE(stream_careful, pow_carefully(x, exponent_group(stage, index, first)))
GROUP_STAGE(scalar_quick, pow_quickly(x, splat(scalar_operand(stage))))
GROUP_STAGE(scalar_careful, pow_carefully(x, splat(scalar_operand(stage))))

CHOOSING_STAGE(pow_stream_stage)
{
    vf32 y[STAGE_VECTORS];
    UNROLLED
    for (int i = 0; i < STAGE_VECTORS; i++)
        y[i] = exponent_vector(stage, index, i);
    return all_ordinary(v, y) ? stream_quick : stream_careful;
}

CHOOSING_STAGE(pow_scalar_stage)
{
    vf32 y[STAGE_VECTORS];
    UNROLLED
    for (int i = 0; i < STAGE_VECTORS; i++)
        y[i] = vf32_splat(scalar_operand(stage));
    return all_ordinary(v, y) ? scalar_quick : scalar_careful;
}
