#pragma once

#define TABLE_BITS 3

SIMD_INLINE vu32 table_index(vu32 bits, int lowest)
{
    return bits >> lowest;
}

SIMD_INLINE vf32 table_look_up(const float *table, vu32 index)
{
    return _mm256_permutevar8x32_ps(vf32_load(table), (__m256i)index);
}
