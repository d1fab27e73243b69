/* Moves bytes across the whole of a vector. slide/generic.h documents the names. */
#pragma once

#include "kernels/simd/simd.h"

#if defined(ISA_AVX512)
#include "kernels/simd/slide/avx512.h"
#elif defined(ISA_AVX2)
#include "kernels/simd/slide/avx2.h"
#elif defined(ISA_NEON)
#include "kernels/simd/slide/neon.h"
#else
#include "kernels/simd/slide/generic.h"
#endif
