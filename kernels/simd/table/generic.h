#pragma once

/* A table has 2^TABLE_BITS entries. */
#define TABLE_BITS 3

/* Prepares the TABLE_BITS bits from bit `lowest` up for any number of look-ups. */
SIMD_INLINE vu32 table_index(vu32 bits, int lowest)
{
    return bits >> lowest & ((1 << TABLE_BITS) - 1);
}

SIMD_INLINE vf32 table_look_up(const float *table, vu32 index)
{
    return (vf32){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}
