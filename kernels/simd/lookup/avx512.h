#pragma once

#include "kernels/simd/simd.h"

enum {
    LOOKUP_PIECE_BYTES = 128,
    LOOKUP_MOST_PIECES = 8,
};

SIMD_INLINE vu8 vu8_lookup_piece(vu8 found, const uint8_t *table, int first, vu8 index)
{
    vu8 picked = pick_bytes(vu8_load(table + first), vu8_load(table + first + VECTOR_BYTES), index);
    if (first == 0)
        return picked;
    __mmask64 within = _mm512_movepi8_mask((__m512i)index);
    return (vu8)_mm512_mask_blend_epi8(within, (__m512i)found, (__m512i)picked);
}
