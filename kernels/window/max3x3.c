/*
 * 3x3 maxima of bytes, straight from the input to the output. A strip one vector wide walks down
 * the rows and keeps in registers what the next output shares with this one. Strips are short, so
 * that their neighbours find the same lines in the cache.
 *
 * A row of padding is replaced by the nearest row, which is in the same window. Columns of padding
 * are loaded like any others, from the end of the next row or the last, and then capped.
 */
#include "kernels/simd/window.h"
#include "kernels/window/parts.h"

enum {
    TAPS = 3,
    CACHE_LINE = 64,
    /* How much input is covered by strips, side by side, before they move on. */
    BAND_BYTES = 8 * 1024,
    /* In rows of input. Narrow strips return to each line more often, so must not crowd a set. */
    FEWEST_BAND_ROWS = VECTOR_BYTES > 16 ? 32 : 16,
};

enum strip_kind {
    STRIP_INNER,
    /* Some lanes lie outside the row. */
    STRIP_EDGE,
    /* A whole vector may also reach outside the input, or outside the output. */
    STRIP_GUARDED,
    /* An edge at stride 2, with the whole row in one vector. */
    STRIP_NARROW,
};

/* Known at compile time in every loop. */
struct variant {
    enum strip_kind kind;
    int stride;
    bool is_signed;
};

/* The rows that a strip reads, as offsets that are the same in every plane. */
struct route {
    ptrdiff_t outputs;
    /* How many of the outputs reach no padding below. */
    ptrdiff_t whole;
    /* Those under the first output, and the last of the input. */
    ptrdiff_t first[TAPS];
    ptrdiff_t bottom;
};

/* Input and output are addressed by offsets from the block's first elements. */
struct strip {
    struct rows to;
    struct rows from;
    ptrdiff_t to_start;
    ptrdiff_t from_start;
    ptrdiff_t to_plane_pitch;
    ptrdiff_t from_plane_pitch;
    ptrdiff_t planes;
    struct route route;
    /* The distance between the three loads from a row. */
    ptrdiff_t load_step;
    struct range readable;
    /* A whole vector may be stored at offsets up to this; past it, `store_bytes` only. */
    ptrdiff_t last_whole_store;
    ptrdiff_t store_bytes;
    vu8 ceilings[TAPS];
};

__attribute__((noinline)) vu8 ISA_SYMBOL(window_load_inside)(const char *data, ptrdiff_t at,
                                                             struct range readable)
{
    ptrdiff_t first = clamped(readable.first - at, 0, VECTOR_BYTES);
    ptrdiff_t end = clamped(readable.end - at, first, VECTOR_BYTES);
    char bytes[VECTOR_BYTES] = {0};
    if (end > first)
        memcpy(bytes + first, data + at + first, (size_t)(end - first));
    return vu8_load(bytes);
}

SIMD_INLINE void load_row(const struct strip *strip, ptrdiff_t at, vu8 v[TAPS],
                          struct variant variant)
{
    const char *data = strip->from.data;
    ptrdiff_t step = variant.stride == 2 ? VECTOR_BYTES : strip->load_step;
    if (variant.kind == STRIP_GUARDED &&
        (at < strip->readable.first || at + 2 * step + VECTOR_BYTES > strip->readable.end)) {
        UNROLLED
        for (int i = 0; i < TAPS; i++)
            v[i] = ISA_SYMBOL(window_load_inside)(data, at + i * step, strip->readable);
        return;
    }
    v[0] = vu8_load(data + at);
    if (variant.kind == STRIP_NARROW) {
        v[1] = v[2] = vu8_splat(lowest_byte(variant.is_signed));
        return;
    }
    v[1] = vu8_load(data + at + step);
    /* At stride 2, only the last window reaches into the third vector. */
    v[2] =
        variant.stride == 2 ? vu8_load_first(data + at + 2 * step) : vu8_load(data + at + 2 * step);
}

/* The maximum along the row, for each output of the strip. */
SIMD_INLINE vu8 max_across(const struct strip *strip, const vu8 row[TAPS], struct variant variant)
{
    vu8 v[TAPS];
    UNROLLED
    for (int i = 0; i < TAPS; i++) {
        bool is_capped = variant.kind == STRIP_NARROW ? i == 0 : variant.kind != STRIP_INNER;
        v[i] = is_capped ? bytes_cap(row[i], strip->ceilings[i], variant.is_signed) : row[i];
    }
    if (variant.stride == 2) {
        vu8_unzip(v[0], v[1], 1, v);
        v[2] = vu8_following(v[0], v[2]);
    }
    return bytes_max(bytes_max(v[0], v[1], variant.is_signed), v[2], variant.is_signed);
}

SIMD_INLINE void store_row(const struct strip *strip, ptrdiff_t at, vu8 v, struct variant variant)
{
    char *data = strip->to.data;
    if (variant.kind == STRIP_GUARDED && at > strip->last_whole_store)
        vu8_store_partial(data + at, v, (size_t)strip->store_bytes);
    else if (variant.kind == STRIP_NARROW)
        vu8_store_half(data + at, v);
    else
        vu8_store(data + at, v);
}

SIMD_INLINE ptrdiff_t input_row(const struct window_block *block, ptrdiff_t output, int tap)
{
    return clamped(output * block->y.stride - block->y.before + tap, 0, block->y.inputs - 1);
}

SIMD_INLINE vu8 max_of_row(const struct strip *strip, ptrdiff_t at, struct variant variant)
{
    vu8 row[TAPS];
    load_row(strip, at, row, variant);
    return max_across(strip, row, variant);
}

/* Two outputs at a time, which share the maximum of their two common rows. */
SIMD_INLINE void walk_stride1(const struct strip *strip, ptrdiff_t to, ptrdiff_t from,
                              struct variant variant)
{
    bool is_signed = variant.is_signed;
    const struct route *route = &strip->route;
    vu8 a = max_of_row(strip, from + route->first[0], variant);
    vu8 b = max_of_row(strip, from + route->first[1], variant);
    ptrdiff_t at = from + route->first[2];
    ptrdiff_t y = 0;
    for (; y + 1 < route->whole; y += 2) {
        vu8 c = max_of_row(strip, at, variant);
        vu8 d = max_of_row(strip, at + strip->from.pitch, variant);
        vu8 shared = bytes_max(b, c, is_signed);
        store_row(strip, to, bytes_max(a, shared, is_signed), variant);
        store_row(strip, to + strip->to.pitch, bytes_max(shared, d, is_signed), variant);
        at += 2 * strip->from.pitch;
        to += 2 * strip->to.pitch;
        a = c;
        b = d;
    }
    for (; y < route->outputs; y++) {
        vu8 c = y < route->whole ? max_of_row(strip, at, variant) : b;
        store_row(strip, to, bytes_max(bytes_max(a, b, is_signed), c, is_signed), variant);
        to += strip->to.pitch;
        a = b;
        b = c;
    }
}

/* Down first and then across, which halves the shuffles. The bottom row becomes the top. */
SIMD_INLINE vu8 step_stride2(const struct strip *strip, vu8 top[TAPS], ptrdiff_t middle_at,
                             ptrdiff_t bottom_at, struct variant variant)
{
    vu8 middle[TAPS];
    vu8 bottom[TAPS];
    load_row(strip, middle_at, middle, variant);
    load_row(strip, bottom_at, bottom, variant);
    int loads = variant.kind == STRIP_NARROW ? 1 : TAPS;
    UNROLLED
    for (int i = 0; i < loads; i++) {
        vu8 upper = bytes_max(top[i], middle[i], variant.is_signed);
        middle[i] = bytes_max(upper, bottom[i], variant.is_signed);
        top[i] = bottom[i];
    }
    return max_across(strip, middle, variant);
}

/* Two outputs at a time, so that a core that runs in order has two chains to interleave. */
SIMD_INLINE void walk_stride2(const struct strip *strip, ptrdiff_t to, ptrdiff_t from,
                              struct variant variant)
{
    const struct route *route = &strip->route;
    ptrdiff_t pitch = strip->from.pitch;
    vu8 top[TAPS];
    load_row(strip, from + route->first[0], top, variant);
    ptrdiff_t middle = from + route->first[1];
    ptrdiff_t bottom = from + route->first[2];
    ptrdiff_t y = 0;
    for (; y + 1 < route->whole; y += 2) {
        vu8 first = step_stride2(strip, top, middle, bottom, variant);
        vu8 second = step_stride2(strip, top, bottom + pitch, bottom + 2 * pitch, variant);
        store_row(strip, to, first, variant);
        store_row(strip, to + strip->to.pitch, second, variant);
        middle = bottom + 3 * pitch;
        bottom += 4 * pitch;
        to += 2 * strip->to.pitch;
    }
    for (; y < route->outputs; y++) {
        if (y >= route->whole)
            middle = bottom = from + route->bottom;
        store_row(strip, to, step_stride2(strip, top, middle, bottom, variant), variant);
        middle = bottom + pitch;
        bottom += 2 * pitch;
        to += strip->to.pitch;
    }
}

SIMD_INLINE void walk_planes(const struct strip *strip, struct variant variant)
{
    ptrdiff_t to = strip->to_start;
    ptrdiff_t from = strip->from_start;
    for (ptrdiff_t plane = 0; plane < strip->planes; plane++) {
        if (variant.stride == 1)
            walk_stride1(strip, to, from, variant);
        else
            walk_stride2(strip, to, from, variant);
        to += strip->to_plane_pitch;
        from += strip->from_plane_pitch;
    }
}

/* One function for each loop, which then has all the registers to itself. */
typedef void walker(const struct strip *restrict strip);

#define DEFINE_WALKERS(name, kind, stride)                                      \
    static void name##_u8(const struct strip *restrict strip)                   \
    {                                                                           \
        walk_planes(strip, (struct variant){kind, stride, .is_signed = false}); \
    }                                                                           \
    static void name##_i8(const struct strip *restrict strip)                   \
    {                                                                           \
        walk_planes(strip, (struct variant){kind, stride, .is_signed = true});  \
    }

DEFINE_WALKERS(inner1, STRIP_INNER, 1)
DEFINE_WALKERS(edge1, STRIP_EDGE, 1)
DEFINE_WALKERS(guarded1, STRIP_GUARDED, 1)
DEFINE_WALKERS(inner2, STRIP_INNER, 2)
DEFINE_WALKERS(edge2, STRIP_EDGE, 2)
DEFINE_WALKERS(guarded2, STRIP_GUARDED, 2)
DEFINE_WALKERS(narrow2, STRIP_NARROW, 2)

/* By stride, sign and kind. */
static walker *const walkers[2][2][STRIP_NARROW + 1] = {
    {{inner1_u8, edge1_u8, guarded1_u8}, {inner1_i8, edge1_i8, guarded1_i8}},
    {{inner2_u8, edge2_u8, guarded2_u8, narrow2_u8},
     {inner2_i8, edge2_i8, guarded2_i8, narrow2_i8}},
};

/* The lowest and the highest offset of a row's start, among these planes and rows. */
static struct range row_starts(struct range planes, ptrdiff_t plane_pitch, struct range rows,
                               ptrdiff_t row_pitch)
{
    ptrdiff_t origin = planes.first * plane_pitch + rows.first * row_pitch;
    ptrdiff_t across_planes = (planes.end - 1 - planes.first) * plane_pitch;
    ptrdiff_t across_rows = (rows.end - 1 - rows.first) * row_pitch;
    ptrdiff_t backwards = lesser(across_planes, 0) + lesser(across_rows, 0);
    return (struct range){origin + backwards, origin + (across_planes + across_rows - backwards)};
}

/* Keeps the lanes of a load from this column that lie within a row of `row_bytes`. */
static vu8 ceiling_at(ptrdiff_t column, ptrdiff_t row_bytes, bool is_signed)
{
    static const uint8_t step_up[2 * VECTOR_BYTES] = {[(VECTOR_BYTES)... 2 * VECTOR_BYTES - 1] =
                                                          0xff};
    vu8 started = vu8_load(step_up + VECTOR_BYTES - clamped(-column, 0, VECTOR_BYTES));
    vu8 ended = vu8_load(step_up + VECTOR_BYTES - clamped(row_bytes - column, 0, VECTOR_BYTES));
    return (started & ~ended) ^ lowest_byte(is_signed);
}

static struct route route_through(const struct window_block *block, struct range rows)
{
    const struct window_axis *y = &block->y;
    ptrdiff_t last_whole_start = y->inputs + y->before - TAPS;
    ptrdiff_t whole_end = last_whole_start < 0 ? 0 : (last_whole_start >> (y->stride - 1)) + 1;
    struct route route = {
        .outputs = rows.end - rows.first,
        .whole = clamped(whole_end, rows.first, rows.end) - rows.first,
        .bottom = (y->inputs - 1) * block->from.pitch,
    };
    for (int tap = 0; tap < TAPS; tap++)
        route.first[tap] = input_row(block, rows.first, tap) * block->from.pitch;
    return route;
}

/*
 * Strips jump from row to row, which hardware does not foresee. So each one asks, in the order of
 * memory, for its share of what follows the band.
 */
static void prefetch_share(const char *after_band, ptrdiff_t strip, ptrdiff_t share_bytes)
{
    for (ptrdiff_t at = 0; at < share_bytes; at += CACHE_LINE)
        __builtin_prefetch(after_band + strip * share_bytes + at, 0, 2);
}

/* Covers some rows of some planes with strips, from left to right. */
static void walk_band(struct strip *strip, const struct window_block *block, struct range planes,
                      struct range rows, bool is_signed)
{
    ptrdiff_t stride = block->x.stride;
    ptrdiff_t from_bytes = block->x.inputs * block->channels;
    ptrdiff_t to_bytes = block->x.outputs * block->channels;
    ptrdiff_t loaded_bytes = 2 * strip->load_step + VECTOR_BYTES;
    ptrdiff_t used_bytes = stride == 2 ? 2 * VECTOR_BYTES + 1 : loaded_bytes;
    struct range rows_read = {input_row(block, rows.first, 0),
                              input_row(block, rows.end - 1, 2) + 1};
    struct range reads = row_starts(planes, block->from_plane_pitch, rows_read, block->from.pitch);
    struct range writes = row_starts(planes, block->to_plane_pitch, rows, block->to.pitch);
    bool prefetches = from_bytes > 2 * CACHE_LINE && block->from.pitch == from_bytes;
    strip->planes = planes.end - planes.first;
    strip->route = route_through(block, rows);

    for (ptrdiff_t next = 0; next < to_bytes; next += VECTOR_BYTES) {
        ptrdiff_t to_column = piece_start(next, VECTOR_BYTES, to_bytes);
        ptrdiff_t column = to_column * stride - block->x.before * block->channels;
        strip->to_start =
            planes.first * block->to_plane_pitch + rows.first * block->to.pitch + to_column;
        strip->from_start = planes.first * block->from_plane_pitch + column;
        enum strip_kind kind = STRIP_INNER;
        if (reads.first + column < strip->readable.first ||
            reads.end + column + loaded_bytes > strip->readable.end ||
            writes.end > strip->last_whole_store)
            kind = STRIP_GUARDED;
        else if (stride == 2 && from_bytes - column <= VECTOR_BYTES && to_bytes <= VECTOR_BYTES / 2)
            kind = STRIP_NARROW;
        else if (column < 0 || column + used_bytes > from_bytes)
            kind = STRIP_EDGE;
        for (int i = 0; kind != STRIP_INNER && i < TAPS; i++)
            strip->ceilings[i] = ceiling_at(column + i * strip->load_step, from_bytes, is_signed);
        if (prefetches) {
            ptrdiff_t share = strip->route.outputs * VECTOR_BYTES;
            prefetch_share(block->from.data + reads.end + from_bytes, next / VECTOR_BYTES,
                           share * stride * stride);
            prefetch_share(block->to.data + writes.end + to_bytes, next / VECTOR_BYTES, share);
        }
        walkers[stride - 1][is_signed][kind](strip);
    }
}

/* Rows narrower than a vector are written in order, so a store may spill into rows yet to come. */
static ptrdiff_t last_whole_store(const struct window_block *block)
{
    ptrdiff_t row_bytes = block->x.outputs * block->channels;
    ptrdiff_t plane_bytes = block->y.outputs * row_bytes;
    if (row_bytes >= VECTOR_BYTES)
        return PTRDIFF_MAX;
    if (block->to.pitch == row_bytes &&
        (block->planes == 1 || block->to_plane_pitch == plane_bytes))
        return block->planes * plane_bytes - VECTOR_BYTES;
    return PTRDIFF_MIN;
}

void ISA_SYMBOL(window_max3x3)(const struct window_block *block, bool is_signed)
{
    if (ISA_SYMBOL(window_max3x3_flat)(block, is_signed))
        return;

    ptrdiff_t row_bytes = block->x.inputs * block->channels;
    struct strip strip = {
        .to = block->to,
        .from = block->from,
        .to_plane_pitch = block->to_plane_pitch,
        .from_plane_pitch = block->from_plane_pitch,
        .load_step = block->x.stride == 2 ? VECTOR_BYTES : block->channels,
        .readable = row_starts((struct range){0, block->planes}, block->from_plane_pitch,
                               (struct range){0, block->y.inputs}, block->from.pitch),
        .last_whole_store = last_whole_store(block),
        .store_bytes = block->x.outputs * block->channels,
    };
    strip.readable.end += row_bytes;

    ptrdiff_t height = block->y.outputs;
    ptrdiff_t input_rows = clamped(BAND_BYTES / row_bytes, FEWEST_BAND_ROWS, BAND_BYTES);
    ptrdiff_t band_rows = input_rows / block->y.stride / 2 * 2;
    ptrdiff_t band_planes = clamped(band_rows / height, 1, block->planes);
    /* The first and last planes are likely to need guards, so they share a band with no others. */
    struct range planes = {0, 1};
    while (planes.first < block->planes) {
        for (ptrdiff_t y = 0; y < height; y += band_rows)
            walk_band(&strip, block, planes, (struct range){y, lesser(y + band_rows, height)},
                      is_signed);
        planes.first = planes.end;
        planes.end += clamped(block->planes - 1 - planes.end, 1, band_planes);
    }
}
