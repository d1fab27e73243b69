/* What sliding windows need beyond simd.h. window/generic.h documents the names. */
#pragma once

#include "kernels/simd/simd.h"

#if defined(ISA_AVX512)
#include "kernels/simd/window/avx512.h"
#elif defined(ISA_AVX2)
#include "kernels/simd/window/avx2.h"
#elif defined(ISA_NEON)
#include "kernels/simd/window/neon.h"
#else
#include "kernels/simd/window/generic.h"
#endif
