#pragma once

#include "kernels/simd/simd.h"

enum {
    LOOKUP_PIECE_BYTES = 16,
    LOOKUP_MOST_PIECES = 16,
};

SIMD_INLINE __m256i table_piece(const uint8_t *entries)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)entries));
}

/* In every byte, from memory: GCC would build each constant anew with three instructions. */
SIMD_INLINE __m256i piece_offset(int first)
{
    static const int32_t offsets[] = {0x00000000, 0x10101010, 0x20202020, 0x30303030,
                                      0x40404040, 0x50505050, 0x60606060, 0x70707070};
    const int32_t *hidden = offsets;
    __asm__("" : "+r"(hidden));
    return _mm256_set1_epi32(hidden[first % 128 / LOOKUP_PIECE_BYTES]);
}

/*
 * A shuffle gives zero for a negative index. So a piece answers all the later indices of its half
 * of the table too, and the next piece brings its difference from this one.
 */
SIMD_INLINE vu8 vu8_lookup_piece(vu8 found, const uint8_t *table, int first, vu8 index)
{
    __m256i change = table_piece(table + first);
    if (first % 128 > 0)
        change ^= table_piece(table + first - LOOKUP_PIECE_BYTES);
    __m256i in_half = (__m256i)(first < 128 ? index : index ^ 0x80);
    __m256i within = _mm256_subs_epi8(in_half, piece_offset(first));
    return found ^ (vu8)_mm256_shuffle_epi8(change, within);
}
