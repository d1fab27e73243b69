#pragma once

#define TABLE_BITS 5

SIMD_INLINE vu32 table_index(vu32 bits, int lowest)
{
    return bits >> lowest;
}

SIMD_INLINE vf32 table_look_up(const float *table, vu32 index)
{
    return _mm512_permutex2var_ps(vf32_load(table), (__m512i)index, vf32_load(table + LANES_32));
}
