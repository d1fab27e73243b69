#pragma once

#include "kernels/simd/simd.h"

enum {
    /* How many bytes of a table one shuffle picks from. */
    LOOKUP_PIECE_BYTES = 1,
    /* Past this many pieces for each vector of indices, loading entries one by one is faster. */
    LOOKUP_MOST_PIECES = 12,
};

/* The piece of `table` that starts at `first` answers the indices within it; others stay `found`.
 * Pieces must be tried in rising order, from a `found` of zero. */
SIMD_INLINE vu8 vu8_lookup_piece(vu8 found, const uint8_t *table, int first, vu8 index)
{
    return found | ((vu8)(index == (uint8_t)first) & table[first]);
}
