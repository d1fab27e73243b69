/* What the sources of this family share. */
#pragma once

#include "kernels/simd/elements.h"
#include "kernels/window/window.h"

struct range {
    ptrdiff_t first;
    ptrdiff_t end;
};

/* The vector at `data + at`, with zero for each byte whose offset is not `readable`. */
vu8 ISA_SYMBOL(window_load_inside)(const char *data, ptrdiff_t at, struct range readable);

void ISA_SYMBOL(window_slide)(const struct slide *slide);
void ISA_SYMBOL(window_pick)(const struct window_band *band, ptrdiff_t step, ptrdiff_t pixel_bytes);
void ISA_SYMBOL(window_divide)(const struct division *division);
bool ISA_SYMBOL(window_max3x3)(const struct window_block *block, bool is_signed, bool streams);
/* For rows of results that are shorter than a vector. */
void ISA_SYMBOL(window_max3x3_narrow)(const struct window_block *block, bool is_signed);
/* For stride 1, rows of results that are a few vectors long, and no centre in the padding. */
void ISA_SYMBOL(window_max3x3_strips)(const struct window_block *block, bool is_signed);
/* False, with nothing done, unless the block is narrow planes with no gaps. */
bool ISA_SYMBOL(window_max3x3_flat)(const struct window_block *block, bool is_signed);
void ISA_SYMBOL(window_correlate)(const struct correlation *correlation);
void ISA_SYMBOL(window_correlate_whole)(const struct correlation *correlation,
                                        const struct whole_weights *weights);
bool ISA_SYMBOL(window_blur)(const struct correlation *correlation,
                             const struct whole_weights *weights);

/* Of windows of three, here and below. */
static inline bool ends_in_padding(const struct window_axis *axis)
{
    return (axis->outputs - 1) * axis->stride + 2 - axis->before >= axis->inputs;
}

static inline bool centres_are_inputs(const struct window_axis *axis)
{
    return axis->before <= 1 &&
           (axis->outputs - 1) * axis->stride + 1 - axis->before < axis->inputs;
}

SIMD_INLINE vu8 bytes_max(vu8 a, vu8 b, bool is_signed)
{
    return is_signed ? (vu8)vi8_max((vi8)a, (vi8)b) : vu8_max(a, b);
}

/* The larger of each even byte and the next, of a and then of b. */
SIMD_INLINE vu8 bytes_max_pairs(vu8 a, vu8 b, bool is_signed)
{
#if defined(ISA_NEON) && defined(__aarch64__)
    return is_signed ? (vu8)vpmaxq_s8((vi8)a, (vi8)b) : (vu8)vpmaxq_u8(a, b);
#else
    vu8 halves[2];
    vu8_unzip(a, b, 1, halves);
    return bytes_max(halves[0], halves[1], is_signed);
#endif
}

/* A ceiling of the highest value keeps a lane, and one of the lowest stops it from winning. */
SIMD_INLINE vu8 bytes_cap(vu8 v, vu8 ceiling, bool is_signed)
{
    return is_signed ? (vu8)vi8_min((vi8)v, (vi8)ceiling) : v & ceiling;
}

SIMD_INLINE uint8_t lowest_byte(bool is_signed)
{
    return is_signed ? 0x80 : 0;
}
