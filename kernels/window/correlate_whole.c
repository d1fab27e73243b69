/*
 * 3x3 weighted sums of u8, in exact integers that are rounded once. As in correlate.c, the source
 * has its border in place, and strips walk down it so that each row is loaded once.
 */
#include "kernels/simd/pixels.h"
#include "kernels/simd/window.h"
#include "kernels/window/parts.h"

enum kind {
    ANY_WEIGHTS,
    /* Rows are shorter than a vector. */
    NARROW,
    /* Every multiple is 1. */
    BOX,
    /* [1, 2, 1] down and across, in a unit that is a power of two. */
    BINOMIAL,
    /* [-1, 0, 1] that way, and [1, 2, 1] the other. */
    SOBEL_ACROSS,
    SOBEL_DOWN,
};

enum {
    WIDEST_STRIP = 2,
};

struct factors {
    vi16 weights[9];
    vf32 unit;
    bool streams;
    /* Known at compile time in every loop. */
    bool gives_bytes;
};

/* What the rows so far give to the next two outputs. */
struct pending {
    vi16 next;
    vi16 after_next;
};

/* Weights take most of the registers. Without them, there is room for more work in flight. */
SIMD_INLINE int strip_vectors(enum kind kind)
{
    return kind == ANY_WEIGHTS || kind == NARROW ? 1 : WIDEST_STRIP;
}

SIMD_INLINE vi16 binomial_across(const char *from, ptrdiff_t channels)
{
    return vi16_add_u8(from, from + channels) + vi16_add_u8(from + channels, from + 2 * channels);
}

/* Returns the output that this row completes. */
SIMD_INLINE vi16 add_row(struct pending *pending, const char *from, ptrdiff_t channels,
                         const struct factors *factors, enum kind kind)
{
    vi16 left = vi16_load_u8(from);
    vi16 centre = vi16_load_u8(from + channels);
    vi16 right = vi16_load_u8(from + 2 * channels);
    struct pending old = *pending;
    if (kind == BOX) {
        vi16 across = vi16_add_u8(from, from + channels) + right;
        *pending = (struct pending){old.after_next + across, across};
        return old.next + across;
    }
    if (kind == SOBEL_DOWN) {
        vi16 across = binomial_across(from, channels);
        *pending = (struct pending){old.after_next, across};
        return across - old.next;
    }
    if (kind == BINOMIAL || kind == SOBEL_ACROSS) {
        vi16 across = kind == BINOMIAL ? binomial_across(from, channels) : right - left;
        *pending = (struct pending){old.after_next + across, across};
        return old.next + pending->next;
    }
    vi16 sums[3] = {vi16_splat(0), old.after_next, old.next};
    UNROLLED
    for (int row = 0; row < 3; row++) {
        const vi16 *three = factors->weights + 3 * row;
        sums[row] = sums[row] + left * three[0] + centre * three[1] + right * three[2];
    }
    *pending = (struct pending){sums[1], sums[0]};
    return sums[2];
}

/*
 * A sum is widened into the upper half of a lane, which needs no shift, and the unit makes up for
 * that. A binomial's instead becomes the lower half of a float whose last bit is worth one unit.
 */
SIMD_INLINE vf32 scaled_unit(float unit, enum kind kind)
{
    return vf32_splat(unit * (kind == BINOMIAL ? 0x1p23f : 0x1p-16f));
}

SIMD_INLINE void store_scaled(char *to, vi16 sums, const struct factors *factors, ptrdiff_t bytes,
                              enum kind kind)
{
    const vf32 unit = factors->unit;
    vu8 halves[2];
    if (kind == BINOMIAL)
        vu8_zip((vu8)sums, (vu8)((vu32)unit | (vu32)unit >> 16), 2, halves);
    else
        vu8_zip(vu8_splat(0), (vu8)sums, 2, halves);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        vf32 scaled = kind == BINOMIAL ? vf32_subtract((vf32)halves[i], unit)
                                       : vf32_multiply(vf32_from_i32((vi32)halves[i]), unit);
        if (i * VECTOR_BYTES % CACHE_LINE == 0 && !factors->streams)
            prefetch_if_wide(to + i * VECTOR_BYTES + 8 * CACHE_LINE);
        put_result(to + i * VECTOR_BYTES, (vu8)scaled, bytes - i * VECTOR_BYTES, factors->streams);
    }
}

/* Rounds half to even. A ninth is never a half. */
SIMD_INLINE vi16 mean_of_weighted(vi16 sums, enum kind kind)
{
    if (kind == BOX)
        return vi16_multiply_q15(sums, vi16_splat(32768 / 9 + 1));
    return (sums + 7 + (sums >> 4 & 1)) >> 4;
}

SIMD_INLINE void store_strip_row(char *to, const vi16 sums[], const struct factors *factors,
                                 ptrdiff_t width, enum kind kind)
{
    if (factors->gives_bytes) {
        vu8_store(to, vu8_pack(mean_of_weighted(sums[0], kind), mean_of_weighted(sums[1], kind)));
        return;
    }
    ptrdiff_t bytes = kind == NARROW ? width * 4 : 2 * VECTOR_BYTES;
    UNROLLED
    for (int i = 0; i < strip_vectors(kind); i++)
        store_scaled(to + i * 2 * VECTOR_BYTES, sums[i], factors, bytes, kind);
}

/* Takes in the strip's next `rows` rows, and stores the outputs that they complete if asked. */
SIMD_INLINE void advance(struct window_band *strip, struct pending pending[], ptrdiff_t channels,
                         const struct factors *factors, enum kind kind, int rows, bool stores)
{
    vi16 sums[2][WIDEST_STRIP];
    UNROLLED
    for (int row = 0; row < rows; row++) {
        UNROLLED
        for (int i = 0; i < strip_vectors(kind); i++)
            sums[row][i] =
                add_row(&pending[i], strip->from.data + i * LANES_16, channels, factors, kind);
        strip->from = rows_skip(strip->from, 1);
    }
    if (!stores)
        return;
    UNROLLED
    for (int row = 0; row < rows; row++) {
        store_strip_row(strip->to.data, sums[row], factors, strip->width, kind);
        strip->to = rows_skip(strip->to, 1);
    }
}

SIMD_INLINE void walk_strips(const struct correlation *correlation,
                             const struct whole_weights *whole, enum kind kind, bool gives_bytes)
{
    const struct window_band band = correlation->band;
    const ptrdiff_t channels = correlation->channels;
    struct factors factors = {.unit = scaled_unit(whole->unit, kind),
                              .streams =
                                  VECTOR_BYTES > 16 && kind != NARROW && correlation->streams,
                              .gives_bytes = gives_bytes};
    UNROLLED
    for (int i = 0; i < 9; i++)
        factors.weights[i] = vi16_splat(whole->multiples[i]);
    ptrdiff_t piece = strip_vectors(kind) * LANES_16;
    for (ptrdiff_t next = 0; next < band.width; next += piece) {
        ptrdiff_t at = piece_start(next, piece, band.width);
        struct window_band strip = band;
        strip.to.data += at * (gives_bytes ? 1 : 4);
        strip.from.data += at;
        struct pending pending[WIDEST_STRIP] = {0};
        advance(&strip, pending, channels, &factors, kind, 2, false);
        /* Two rows at a time give a core that runs in order more chains to interleave. */
        for (; strip.row_count >= 2; strip.row_count -= 2)
            advance(&strip, pending, channels, &factors, kind, 2, true);
        if (strip.row_count > 0)
            advance(&strip, pending, channels, &factors, kind, 1, true);
    }
}

static bool is_power_of_two(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits << 9 == 0;
}

static enum kind find_kind(const struct correlation *correlation,
                           const struct whole_weights *weights)
{
    static const int16_t box[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    static const int16_t binomial[9] = {1, 2, 1, 2, 4, 2, 1, 2, 1};
    static const int16_t sobel_across[9] = {-1, 0, 1, -2, 0, 2, -1, 0, 1};
    static const int16_t sobel_down[9] = {-1, -2, -1, 0, 0, 0, 1, 2, 1};
    ptrdiff_t width = correlation->band.width;
    if (width < WIDEST_STRIP * LANES_16)
        return width < LANES_16 ? NARROW : ANY_WEIGHTS;
    if (memcmp(weights->multiples, box, sizeof box) == 0)
        return BOX;
    if (memcmp(weights->multiples, sobel_across, sizeof sobel_across) == 0)
        return SOBEL_ACROSS;
    if (memcmp(weights->multiples, sobel_down, sizeof sobel_down) == 0)
        return SOBEL_DOWN;
    bool is_binomial = memcmp(weights->multiples, binomial, sizeof binomial) == 0;
    return is_binomial && is_power_of_two(weights->unit) ? BINOMIAL : ANY_WEIGHTS;
}

void ISA_SYMBOL(window_correlate_whole)(const struct correlation *correlation,
                                        const struct whole_weights *weights)
{
    enum kind kind = find_kind(correlation, weights);
    if (kind == BOX)
        walk_strips(correlation, weights, BOX, false);
    else if (kind == BINOMIAL)
        walk_strips(correlation, weights, BINOMIAL, false);
    else if (kind == SOBEL_ACROSS)
        walk_strips(correlation, weights, SOBEL_ACROSS, false);
    else if (kind == SOBEL_DOWN)
        walk_strips(correlation, weights, SOBEL_DOWN, false);
    else if (kind == ANY_WEIGHTS)
        walk_strips(correlation, weights, ANY_WEIGHTS, false);
    else
        walk_strips(correlation, weights, NARROW, false);
}

bool ISA_SYMBOL(window_blur)(const struct correlation *correlation,
                             const struct whole_weights *weights)
{
    enum kind kind = find_kind(correlation, weights);
    if (kind == BOX && weights->unit == 1.0f / 9)
        walk_strips(correlation, weights, BOX, true);
    else if (kind == BINOMIAL && weights->unit == 1.0f / 16)
        walk_strips(correlation, weights, BINOMIAL, true);
    else
        return false;
    return true;
}
