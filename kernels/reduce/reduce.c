#include "kernels/reduce/parts.h"

const struct reduce_kernels ISA_SYMBOL(reduce_kernels) = {
    .reduce[REDUCE_SUM] = ISA_SYMBOL(reduce_sum),
    .reduce[REDUCE_MAX] = ISA_SYMBOL(reduce_max),
    .reduce[REDUCE_MIN] = ISA_SYMBOL(reduce_min),
    .reduce[REDUCE_RANGE] = ISA_SYMBOL(reduce_range),
    .reduce[REDUCE_MOMENTS] = ISA_SYMBOL(reduce_moments),
    .reduce[REDUCE_DEVIATIONS] = ISA_SYMBOL(reduce_deviations),
    .reduce[REDUCE_TOTAL] = ISA_SYMBOL(reduce_total),
    .reduce[REDUCE_ARGMAX] = ISA_SYMBOL(reduce_argmax),
    .reduce[REDUCE_ARGMIN] = ISA_SYMBOL(reduce_argmin),
    .reduce[REDUCE_MERGE_TOTALS] = ISA_SYMBOL(reduce_merge_totals),
    .reduce[REDUCE_MERGE_RANKS] = ISA_SYMBOL(reduce_merge_ranks),
    .round_totals = ISA_SYMBOL(round_totals),
    .take_u8 = ISA_SYMBOL(take_u8),
    .take_i32 = ISA_SYMBOL(take_i32),
};
