/* Look-ups in tables of floats that are small enough to stay in registers. */
#pragma once

#include "kernels/simd/simd.h"

#if defined(ISA_AVX512)
#include "kernels/simd/table/avx512.h"
#elif defined(ISA_AVX2)
#include "kernels/simd/table/avx2.h"
#elif defined(ISA_NEON)
#include "kernels/simd/table/neon.h"
#else
#include "kernels/simd/table/generic.h"
#endif

enum {
    TABLE_SIZE = 1 << TABLE_BITS,
};
