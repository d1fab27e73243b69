#include "kernels/kernels.h"

#ifdef __arm__
#include <sys/auxv.h>
#endif

extern const struct kernels kernels_avx512;
extern const struct kernels kernels_avx2;
extern const struct kernels kernels_neon;
extern const struct kernels kernels_generic;

const struct kernels *kernels_available(int index)
{
    const struct kernels *available[3];
    int count = 0;
#if defined(__x86_64__)
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
    if (has_avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi"))
        available[count++] = &kernels_avx512;
    if (has_avx2)
        available[count++] = &kernels_avx2;
#elif defined(__aarch64__)
    available[count++] = &kernels_neon;
#elif defined(__arm__)
    if (getauxval(AT_HWCAP) & HWCAP_ARM_NEON)
        available[count++] = &kernels_neon;
#endif
    available[count++] = &kernels_generic;
    return index < count ? available[index] : NULL;
}
