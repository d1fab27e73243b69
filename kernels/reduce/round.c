/* From an exact 64-bit total to its sum or mean in f32, with one rounding. */
#include "kernels/reduce/parts.h"

enum {
    /*
     * Up to here a total is exact in f64. Its quotient is then either half-way between two f32
     * values or more than 2^-53 of itself from there, so rounding it to f64 first changes nothing.
     */
    MOST_TERMS_IN_F64 = 1 << 21,
};

typedef double vf64_pair __attribute__((vector_size(2 * VECTOR_BYTES)));

SIMD_INLINE vf32 round_in_f64(vu8 low, vu8 high, double divisor)
{
    /* Few instruction sets convert unsigned words. */
    vf64_pair total = __builtin_convertvector((vi32)low ^ INT32_MIN, vf64_pair) + 0x1p31;
    total += __builtin_convertvector((vi32)high, vf64_pair) * 0x1p32;
    return __builtin_convertvector(total / divisor, vf32);
}

/* The quotient keeps over 30 bits, and the last one tells whether anything was cut off. */
static float round_in_integers(int64_t total, int32_t divisor)
{
    if (total == 0)
        return 0;
    int64_t scale = (int64_t)1 << __builtin_clrsbll(total < 0 ? -total : total);
    int64_t quotient = total * scale / divisor;
    if (total * scale % divisor != 0 && quotient % 2 == 0)
        quotient += total < 0 ? -1 : 1;
    return (float)quotient / (float)scale;
}

void ISA_SYMBOL(round_totals)(float *to, const int32_t *low, const int32_t *high, ptrdiff_t count,
                              int32_t terms, int32_t divisor)
{
    if (terms > MOST_TERMS_IN_F64) {
        for (ptrdiff_t i = 0; i < count; i++)
            to[i] = round_in_integers(high[i] * ((int64_t)1 << 32) + (uint32_t)low[i], divisor);
        return;
    }
    ptrdiff_t i = 0;
    for (; i + LANES_32 <= count; i += LANES_32)
        vf32_store(to + i, round_in_f64(vu8_load(low + i), vu8_load(high + i), divisor));
    size_t rest = (size_t)(count - i) * sizeof *to;
    vf32 last =
        round_in_f64(vu8_load_partial(low + i, rest), vu8_load_partial(high + i, rest), divisor);
    vu8_store_partial(to + i, (vu8)last, rest);
}
