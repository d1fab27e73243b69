/* Look-ups in a table of bytes, by shuffles. lookup/generic.h documents the names. */
#pragma once

#include "kernels/simd/simd.h"

#if defined(ISA_AVX512)
#include "kernels/simd/lookup/avx512.h"
#elif defined(ISA_AVX2)
#include "kernels/simd/lookup/avx2.h"
#elif defined(ISA_NEON)
#include "kernels/simd/lookup/neon.h"
#else
#include "kernels/simd/lookup/generic.h"
#endif
