/*
 * Every change of layout happens here, so that other kernels see only contiguous rows. A copy is
 * cut into planes of two axes: the one along which the destination is densest, and the one along
 * which the source is. The plane's strides then choose a loop.
 *
 * The two sides share no byte, so a loop ends by moving its last vector back to overlap the one
 * before, and needs no tail.
 */
#include "kernels/copy.h"

#include <stdlib.h>

/* Steps count elements. */
struct axis {
    ptrdiff_t count;
    ptrdiff_t to;
    ptrdiff_t from;
};

struct plane {
    struct axis rows;
    struct axis columns;
};

/* The start of the piece after the one at `at`, or `count` if that was the last. */
SIMD_INLINE ptrdiff_t next_piece(ptrdiff_t at, ptrdiff_t piece, ptrdiff_t count)
{
    if (at + piece >= count)
        return count;
    return at + 2 * piece <= count ? at + piece : count - piece;
}

SIMD_INLINE vu8 splat_element(const char *element, int size)
{
    if (size == 4)
        return (vu8)vi32_splat(*(const int32_t *)element);
    if (size == 2)
        return (vu8)vi16_splat(*(const int16_t *)element);
    return vu8_splat(*(const uint8_t *)element);
}

SIMD_INLINE void fill_row(char *to, vu8 value, ptrdiff_t bytes)
{
    if (bytes < VECTOR_BYTES) {
        vu8_store_partial(to, value, (size_t)bytes);
        return;
    }
    for (ptrdiff_t at = 0; at < bytes - VECTOR_BYTES; at += VECTOR_BYTES)
        vu8_store(to + at, value);
    vu8_store(to + bytes - VECTOR_BYTES, value);
}

SIMD_INLINE void copy_contiguous_row(char *to, const char *from, ptrdiff_t bytes)
{
    if (bytes < VECTOR_BYTES)
        vu8_store_partial(to, vu8_load_partial(from, (size_t)bytes), (size_t)bytes);
    else
        memcpy(to, from, (size_t)bytes);
}

/* Every `ways`th element. Returns how many it copied. */
SIMD_INLINE ptrdiff_t gather_row(char *to, const char *from, ptrdiff_t count, int ways, int size)
{
    /* A vector reads on to just before the next element, so the last one is left to the caller. */
    ptrdiff_t lanes = VECTOR_BYTES / size;
    ptrdiff_t safe = count - 1;
    if (safe < lanes)
        return 0;
    for (ptrdiff_t at = 0; at < safe; at = next_piece(at, lanes, safe)) {
        vu8 v[4];
        vu8_load_separated(from + at * ways * size, ways, size, v);
        vu8_store(to + at * size, v[0]);
    }
    return safe;
}

SIMD_INLINE ptrdiff_t reverse_row(char *to, const char *from, ptrdiff_t count, int size)
{
    ptrdiff_t lanes = VECTOR_BYTES / size;
    if (count < lanes)
        return 0;
    for (ptrdiff_t at = 0; at < count; at = next_piece(at, lanes, count))
        vu8_store(to + at * size, vu8_reverse(vu8_load(from - (at + lanes - 1) * size), size));
    return count;
}

SIMD_INLINE void copy_row(char *to, const char *from, struct axis row, int size)
{
    ptrdiff_t done = 0;
    if (row.to == 1) {
        switch (row.from) {
        case -1:
            done = reverse_row(to, from, row.count, size);
            break;
        case 0:
            fill_row(to, splat_element(from, size), row.count * size);
            return;
        case 1:
            copy_contiguous_row(to, from, row.count * size);
            return;
        case 2:
            done = gather_row(to, from, row.count, 2, size);
            break;
        case 3:
            done = gather_row(to, from, row.count, 3, size);
            break;
        case 4:
            done = gather_row(to, from, row.count, 4, size);
            break;
        default:
            break;
        }
    }
    for (; done < row.count; done++)
        memcpy(to + done * row.to * size, from + done * row.from * size, (size_t)size);
}

/* [n, ways] to [ways, n]. */
SIMD_INLINE void separate(char *to, const char *from, struct plane plane, int ways, int size)
{
    ptrdiff_t count = plane.columns.count;
    for (ptrdiff_t at = 0; at < count; at = next_piece(at, VECTOR_BYTES / size, count)) {
        vu8 v[4];
        vu8_load_separated(from + at * ways * size, ways, size, v);
        UNROLLED
        for (int way = 0; way < ways; way++)
            vu8_store(to + (way * plane.rows.to + at) * size, v[way]);
    }
}

/* [ways, n] to [n, ways]. The source's ways may be one row, which repeats each element. */
SIMD_INLINE void interleave(char *to, const char *from, struct plane plane, int ways, int size)
{
    ptrdiff_t count = plane.rows.count;
    for (ptrdiff_t at = 0; at < count; at = next_piece(at, VECTOR_BYTES / size, count)) {
        vu8 v[4];
        UNROLLED
        for (int way = 0; way < ways; way++)
            v[way] = vu8_load(from + (way * plane.columns.from + at) * size);
        vu8_store_interleaved(to + at * ways * size, ways, size, v);
    }
}

/*
 * Pixels of `pitch` elements to pixels of their first `ways`, with the pixels or the channels or
 * both in reverse: a mirror image, BGR to RGB, RGBA to RGB. `rows.count` is at least a vector.
 */
SIMD_INLINE void repack(char *to, const char *from, struct plane plane, int ways, int pitch,
                        int size)
{
    ptrdiff_t lanes = VECTOR_BYTES / size;
    ptrdiff_t count = plane.rows.count;
    bool mirrors = plane.rows.from < 0;
    bool swaps = plane.columns.from < 0;
    from -= ((mirrors ? (lanes - 1) * pitch : 0) + (swaps ? ways - 1 : 0)) * size;
    for (ptrdiff_t at = 0; at < count; at = next_piece(at, lanes, count)) {
        vu8 v[4];
        vu8 arranged[4];
        vu8_load_separated(from + at * plane.rows.from * size, pitch, size, v);
        UNROLLED
        for (int way = 0; way < ways; way++) {
            vu8 channel = swaps ? v[ways - 1 - way] : v[way];
            arranged[way] = mirrors ? vu8_reverse(channel, size) : channel;
        }
        vu8_store_interleaved(to + at * ways * size, ways, size, arranged);
    }
}

/* The last pixel's fourth element is outside the source, so that pixel goes by itself. */
SIMD_INLINE void drop_fourth_channel(char *to, const char *from, struct plane plane, int size)
{
    ptrdiff_t last = --plane.rows.count;
    repack(to, from, plane, 3, 4, size);
    for (int way = 0; way < 3; way++)
        memcpy(to + (3 * last + way) * size, from + (4 * last + way * plane.columns.from) * size,
               (size_t)size);
}

/* Pixels of `ways` channels. False if the plane is something else. */
SIMD_INLINE bool copy_pixels(char *to, const char *from, struct plane plane, int ways, int size)
{
    ptrdiff_t lanes = VECTOR_BYTES / size;
    struct axis rows = plane.rows;
    struct axis columns = plane.columns;
    bool from_pixels = rows.count == ways && rows.from == 1 && columns.from == ways;
    bool to_pixels = columns.count == ways && rows.to == ways && rows.count >= lanes;
    if (from_pixels && columns.count >= lanes)
        separate(to, from, plane, ways, size);
    else if (to_pixels && rows.from == 1)
        interleave(to, from, plane, ways, size);
    else if (to_pixels && labs(rows.from) == ways && labs(columns.from) == 1)
        repack(to, from, plane, ways, ways, size);
    else if (to_pixels && ways == 3 && rows.from == 4 && labs(columns.from) == 1 &&
             rows.count > lanes)
        drop_fourth_channel(to, from, plane, size);
    else
        return false;
    return true;
}

enum {
    TRANSPOSE_PIECE_BYTES = 16,
};

/* Turns a block that is one vector tall and one piece wide, by rounds of perfect shuffles. */
SIMD_INLINE void transpose_block(char *to, const char *from, struct plane plane, ptrdiff_t rows,
                                 int size)
{
    const int width = TRANSPOSE_PIECE_BYTES / size;
    vu8 v[TRANSPOSE_PIECE_BYTES];
    UNROLLED
    for (int i = 0; i < width; i++) {
        const char *column = from + i * plane.columns.from * size;
        v[i] = rows * size == VECTOR_BYTES ? vu8_load(column)
                                           : vu8_load_partial(column, (size_t)(rows * size));
    }
    for (int round = 1; round < width; round *= 2) {
        vu8 zipped[TRANSPOSE_PIECE_BYTES];
        UNROLLED
        for (int i = 0; i < width / 2; i++)
            vu8_zip(v[i], v[i + width / 2], size, zipped + 2 * i);
        UNROLLED
        for (int i = 0; i < width; i++)
            v[i] = zipped[i];
    }
    for (ptrdiff_t row = 0; row < rows; row++) {
        memcpy(to + row * plane.rows.to * size, (const char *)v + row * TRANSPOSE_PIECE_BYTES,
               TRANSPOSE_PIECE_BYTES);
    }
}

SIMD_INLINE void transpose(char *to, const char *from, struct plane plane, int size)
{
    ptrdiff_t lanes = VECTOR_BYTES / size;
    ptrdiff_t height = plane.rows.count < lanes ? plane.rows.count : lanes;
    ptrdiff_t width = TRANSPOSE_PIECE_BYTES / size;
    ptrdiff_t columns = plane.columns.count;
    for (ptrdiff_t y = 0; y < plane.rows.count; y = next_piece(y, height, plane.rows.count)) {
        for (ptrdiff_t x = 0; x < columns; x = next_piece(x, width, columns)) {
            transpose_block(to + (y * plane.rows.to + x) * size,
                            from + (y + x * plane.columns.from) * size, plane, height, size);
        }
    }
}

/* One row, again and again without gaps: each copy doubles what is there. */
static void repeat_first_row(char *to, ptrdiff_t row_bytes, ptrdiff_t rows)
{
    ptrdiff_t total = row_bytes * rows;
    for (ptrdiff_t done = row_bytes; done < total; done *= 2)
        copy_contiguous_row(to + done, to, done < total - done ? done : total - done);
}

SIMD_INLINE void copy_plane(char *to, const char *from, struct plane plane, int size)
{
    if (plane.columns.to == 1) {
        if (copy_pixels(to, from, plane, 2, size) || copy_pixels(to, from, plane, 3, size) ||
            copy_pixels(to, from, plane, 4, size))
            return;
        bool columns_are_far = plane.columns.from < -1 || plane.columns.from > 4;
        if (plane.rows.from == 1 && columns_are_far && plane.rows.count >= 4 &&
            plane.columns.count * size >= TRANSPOSE_PIECE_BYTES) {
            transpose(to, from, plane, size);
            return;
        }
    }

    bool repeats = plane.rows.from == 0 && plane.columns.to == 1 &&
                   plane.rows.to == plane.columns.count && plane.columns.count * size < 256;
    if (repeats) {
        for (ptrdiff_t i = 0; i < plane.columns.count; i++)
            memcpy(to + i * size, from + i * plane.columns.from * size, (size_t)size);
        repeat_first_row(to, plane.columns.count * size, plane.rows.count);
        return;
    }

    if (plane.columns.count <= 4 && plane.columns.from != 1 && plane.rows.count > 4)
        plane = (struct plane){plane.columns, plane.rows};
    for (ptrdiff_t row = 0; row < plane.rows.count; row++) {
        copy_row(to + row * plane.rows.to * size, from + row * plane.rows.from * size,
                 plane.columns, size);
    }
}

static void copy_sized_plane(char *to, const char *from, const struct plane *plane, int size)
{
    if (size == 1)
        copy_plane(to, from, *plane, 1);
    else if (size == 2)
        copy_plane(to, from, *plane, 2);
    else
        copy_plane(to, from, *plane, 4);
}

/*
 * The axes, densest in the destination first, and merged where both sides allow. Returns how many.
 * Each runs forwards in the destination, so the views' data may move.
 */
static int order_axes(struct view *to, struct view *from, struct axis *axes)
{
    int count = 0;
    for (int source = to->layout.shape.rank - 1; source >= 0; source--) {
        struct axis axis = {(ptrdiff_t)to->layout.shape.size[source],
                            (ptrdiff_t)to->layout.stride[source],
                            (ptrdiff_t)from->layout.stride[source]};
        if (axis.count == 1)
            continue;
        if (axis.to < 0) {
            to->data += (axis.count - 1) * view_pitch(to, source);
            from->data += (axis.count - 1) * view_pitch(from, source);
            axis = (struct axis){axis.count, -axis.to, -axis.from};
        }
        int place = count++;
        for (; place > 0 && axes[place - 1].to > axis.to; place--)
            axes[place] = axes[place - 1];
        axes[place] = axis;
    }

    int merged = 0;
    for (int i = 0; i < count; i++) {
        struct axis *inner = &axes[merged > 0 ? merged - 1 : 0];
        if (merged > 0 && axes[i].to == (int64_t)inner->to * inner->count &&
            axes[i].from == (int64_t)inner->from * inner->count)
            inner->count *= axes[i].count;
        else
            axes[merged++] = axes[i];
    }
    return merged;
}

void ISA_SYMBOL(copy_view)(const struct view *to, const struct view *from)
{
    struct axis axes[TD_MAX_RANK];
    struct view target = *to;
    struct view source = *from;
    int count = order_axes(&target, &source, axes);
    for (; count < 2; count++)
        axes[count] = (struct axis){1, 1, 1};
    for (int i = 2; i < count; i++) {
        if (axes[i].from == 1 && axes[0].from != 1) {
            struct axis displaced = axes[1];
            axes[1] = axes[i];
            axes[i] = displaced;
        }
    }

    int size = td_dtype_size(to->layout.dtype);
    struct plane plane = {.rows = axes[1], .columns = axes[0]};
    ptrdiff_t index[TD_MAX_RANK] = {0};
    for (;;) {
        ptrdiff_t to_offset = 0;
        ptrdiff_t from_offset = 0;
        for (int i = 2; i < count; i++) {
            to_offset += index[i] * axes[i].to;
            from_offset += index[i] * axes[i].from;
        }
        copy_sized_plane(target.data + to_offset * size, source.data + from_offset * size, &plane,
                         size);

        int carry = 2;
        for (; carry < count && ++index[carry] == axes[carry].count; carry++)
            index[carry] = 0;
        if (carry == count)
            return;
    }
}
