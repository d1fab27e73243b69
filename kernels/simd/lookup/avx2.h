#pragma once

#include "kernels/simd/simd.h"

enum {
    LOOKUP_PIECE_BYTES = 16,
    LOOKUP_MOST_PIECES = 16,
};

SIMD_INLINE vu8 vu8_lookup_piece(vu8 found, const uint8_t *table, int first, vu8 index)
{
    __m256i piece = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(table + first)));
    /* An index outside the piece gains its top bit, for which the shuffle gives zero. */
    __m256i within = _mm256_adds_epu8((__m256i)(index - (uint8_t)first), _mm256_set1_epi8(0x70));
    return found | (vu8)_mm256_shuffle_epi8(piece, within);
}
