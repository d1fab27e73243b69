/* What the files of this folder give to its table. */
#pragma once

#include "kernels/reduce/reduce.h"
#include "kernels/simd/simd.h"

extern reduce_kernel *const ISA_SYMBOL(reduce_sum)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_max)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_min)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_range)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_moments)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_deviations)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_total)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_argmax)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_argmin)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_merge_totals)[TD_DTYPE_COUNT];
extern reduce_kernel *const ISA_SYMBOL(reduce_merge_ranks)[TD_DTYPE_COUNT];

void ISA_SYMBOL(round_totals)(float *to, const int32_t *low, const int32_t *high, ptrdiff_t count,
                              int32_t terms, int32_t divisor);
void ISA_SYMBOL(take_u8)(const struct take_job *job);
void ISA_SYMBOL(take_i32)(const struct take_job *job);
