/* Gathers and 16-bit fixed-point arithmetic, for images. pixels/generic.h documents the names. */
#pragma once

#include "kernels/simd/simd.h"

#if defined(ISA_AVX512)
#include "kernels/simd/pixels/avx512.h"
#elif defined(ISA_AVX2)
#include "kernels/simd/pixels/avx2.h"
#elif defined(ISA_NEON)
#include "kernels/simd/pixels/neon.h"
#else
#include "kernels/simd/pixels/generic.h"
#endif
