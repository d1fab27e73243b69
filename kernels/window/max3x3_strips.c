/*
 * 3x3 maxima of short rows of bytes at stride 1, for instruction sets on which moving a vector by
 * one lane costs more than loading it again. A strip one vector wide walks down a band of rows:
 * first across, by three loads, and then down, in registers. Nothing outside a row is read.
 *
 * A row of padding is replaced by the nearest row, which is in the same window.
 */
#include "kernels/simd/window.h"
#include "kernels/window/parts.h"

enum {
    /* A band of the input and of the results stays in the first cache. */
    BAND_BYTES = 8192,
};

enum edge {
    NO_PADDING,
    PADDED_LEFT,
    PADDED_RIGHT,
};

/* Some rows of results, from the first of a strip's columns. */
struct strip {
    struct rows to;
    /* The whole plane, from the centre of the strip's first window. */
    struct rows from;
    struct window_axis y;
};

SIMD_INLINE vu8 max_across(const char *from, enum edge edge, bool is_signed)
{
    vu8 padding = vu8_splat(lowest_byte(is_signed));
    vu8 centre = vu8_load(from);
    vu8 left = edge == PADDED_LEFT ? vu8_preceding(padding, centre) : vu8_load(from - 1);
    vu8 right = edge == PADDED_RIGHT ? vu8_following(centre, padding) : vu8_load(from + 1);
    return bytes_max(bytes_max(centre, left, is_signed), right, is_signed);
}

SIMD_INLINE const char *nearest_row(struct strip strip, ptrdiff_t row)
{
    return rows_skip(strip.from, clamped(row - strip.y.before, 0, strip.y.inputs - 1)).data;
}

SIMD_INLINE void walk_strip(struct strip strip, enum edge edge, bool is_signed)
{
    vu8 a = max_across(nearest_row(strip, 0), edge, is_signed);
    vu8 b = max_across(nearest_row(strip, 1), edge, is_signed);
    const char *from = nearest_row(strip, 2);
    char *to = strip.to.data;
    ptrdiff_t unpadded = lesser(strip.y.outputs, strip.y.inputs + strip.y.before - 2);
    ptrdiff_t y = 0;
    /* Two results share the maximum of their two common rows. */
    for (; y + 2 <= unpadded; y += 2, from += 2 * strip.from.pitch, to += 2 * strip.to.pitch) {
        vu8 c = max_across(from, edge, is_signed);
        vu8 d = max_across(from + strip.from.pitch, edge, is_signed);
        vu8 shared = bytes_max(b, c, is_signed);
        vu8_store(to, bytes_max(a, shared, is_signed));
        vu8_store(to + strip.to.pitch, bytes_max(shared, d, is_signed));
        a = c;
        b = d;
    }
    for (; y < strip.y.outputs; y++, to += strip.to.pitch) {
        vu8 c = max_across(nearest_row(strip, y + 2), edge, is_signed);
        vu8_store(to, bytes_max(bytes_max(a, b, is_signed), c, is_signed));
        a = b;
        b = c;
    }
}

SIMD_INLINE void walk_band(struct strip band, const struct window_axis *x, bool is_signed)
{
    for (ptrdiff_t next = 0; next < x->outputs; next += VECTOR_BYTES) {
        ptrdiff_t at = piece_start(next, VECTOR_BYTES, x->outputs);
        struct strip strip = band;
        strip.to.data += at;
        strip.from.data += at;
        if (at == 0 && x->before > 0)
            walk_strip(strip, PADDED_LEFT, is_signed);
        else if (at + VECTOR_BYTES == x->outputs && ends_in_padding(x))
            walk_strip(strip, PADDED_RIGHT, is_signed);
        else
            walk_strip(strip, NO_PADDING, is_signed);
    }
}

void ISA_SYMBOL(window_max3x3_strips)(const struct window_block *block, bool is_signed)
{
    ptrdiff_t band_rows = BAND_BYTES / block->x.outputs & -2;
    for (ptrdiff_t plane = 0; plane < block->planes; plane++) {
        struct window_block whole = window_plane(*block, plane);
        for (ptrdiff_t y = 0; y < block->y.outputs; y += band_rows) {
            struct window_block rows = window_rows(whole, y, band_rows);
            struct strip band = {rows.to, rows.from, rows.y};
            band.from.data += 1 - block->x.before;
            if (is_signed)
                walk_band(band, &block->x, true);
            else
                walk_band(band, &block->x, false);
        }
    }
}
