/* Makes kernels of the loops, for a file that defines what reducer.h declares. */
#pragma once

#include "kernels/reduce/columns.h"
#include "kernels/reduce/rows.h"

SIMD_INLINE void reduce(struct reducer reducer, const struct reduce_job *shared_job)
{
    /* A copy that no store can alias stays in registers. */
    const struct reduce_job job = *shared_job;
    int size = element_size(reducer.dtype);
    if (job.columns == 1 && job.row_pitch == size &&
        reduction_runs_along(reducer.reduction, size, job.rows))
        reduce_rows(reducer, &job);
    else
        reduce_columns(reducer, &job);
}

#define REDUCE_KERNEL(name, reduction, dtype)            \
    static void name(const struct reduce_job *job)       \
    {                                                    \
        reduce((struct reducer){reduction, dtype}, job); \
    }

/* Defines a table of kernels for every dtype. */
#define REDUCE_KERNELS(name, reduction)                                      \
    REDUCE_KERNEL(name##_f32, reduction, TD_F32)                             \
    REDUCE_KERNEL(name##_i32, reduction, TD_I32)                             \
    REDUCE_KERNEL(name##_i16, reduction, TD_I16)                             \
    REDUCE_KERNEL(name##_u16, reduction, TD_U16)                             \
    REDUCE_KERNEL(name##_i8, reduction, TD_I8)                               \
    REDUCE_KERNEL(name##_u8, reduction, TD_U8)                               \
    reduce_kernel *const ISA_SYMBOL(name)[TD_DTYPE_COUNT] = {                \
        [TD_F32] = name##_f32, [TD_I32] = name##_i32, [TD_I16] = name##_i16, \
        [TD_U16] = name##_u16, [TD_I8] = name##_i8,   [TD_U8] = name##_u8,   \
    }
