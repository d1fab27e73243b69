#include "kernels/kernels.h"
#include "kernels/reduce/reduce.h"

#include <criterion/criterion.h>
#include <inttypes.h>

enum {
    /* More than a vector of any width, with a tail. */
    COUNT = 19,
};

static void check(int64_t total, int32_t terms, int32_t divisor, float expected)
{
    int32_t low[COUNT];
    int32_t high[COUNT];
    for (int i = 0; i < COUNT; i++) {
        uint64_t bits = (uint64_t)(i % 2 ? -total : total);
        low[i] = (int32_t)(uint32_t)bits;
        high[i] = (int32_t)(uint32_t)(bits >> 32);
    }
    for (int set = 0; kernels_available(set); set++) {
        float rounded[COUNT];
        kernels_available(set)->reduce->round_totals(rounded, low, high, COUNT, terms, divisor);
        for (int i = 0; i < COUNT; i++) {
            cr_assert(rounded[i] == (i % 2 ? -expected : expected),
                      "%" PRId64 " / %" PRId32 " gave %a, not %a", total, divisor, rounded[i],
                      expected);
        }
    }
}

Test(round_totals, a_mean_just_beside_a_tie_goes_the_right_way)
{
    static const int32_t counts[] = {3, 1000, 1 << 21, (1 << 21) + 1, 1000000007, INT32_MAX};
    const int64_t tie = (1 << 30) + (1 << 6);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        int32_t count = counts[i];
        check(tie * count - 1, count, count, 0x1p30f);
        check(tie * count, count, count, 0x1p30f);
        check(tie * count + 1, count, count, 0x1.000002p30f);
        check(0, count, count, 0);
        check(count, count, count, 1);
    }
}

Test(round_totals, a_sum_past_f64_is_rounded_once)
{
    const int64_t tie = ((int64_t)1 << 61) + ((int64_t)1 << 37);
    check(tie, INT32_MAX, 1, 0x1p61f);
    check(tie + 1, INT32_MAX, 1, 0x1.000002p61f);
    check(1, INT32_MAX, INT32_MAX, 0x1p-31f);
}
