/*
 * Transposes, in squares whose side is one piece. A wide vector turns several squares that lie side
 * by side in the destination, so that it stores whole vectors.
 *
 * A plane with fewer rows or columns than a square's side is done with squares that hang over its
 * edge, into the source's next column or the destination's next row. Cells of three bytes are
 * widened to four on the way, so their loads and stores hang over too.
 */
#include "kernels/copy/loops.h"

enum {
    /* A band reads few enough columns for their cache lines and their pages to stay at hand. */
    BAND_BYTES = 128,
    /* A band of such columns is too large to prefetch the next one into the cache. */
    LONG_COLUMN_BYTES = 2048,
    PREFETCHES_TOGETHER = 4,
    /* A narrower plane is as quick cell by cell. */
    LEAST_SIDE = 4,
    /* A square then hangs over this many rows or columns at most. */
    OVERHANG = PIECE_BYTES / LEAST_SIDE - 1,
    WIDENED_OVERHANG = 2,
    /* Lines that are a multiple of this apart compete for a few sets of the first-level cache. */
    CROWDING_PITCH = 1024,
};

static const char widened[PIECE_BYTES] = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11};
static const char narrowed[PIECE_BYTES] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};

SIMD_INLINE int lane_size(int size)
{
    return size == 3 ? 4 : size;
}

enum form {
    ONE_SQUARE,
    SEVERAL_SQUARES,
};

/* With `hangs_over`, the square stores only `rows.count` rows and loads only `columns.count`. */
SIMD_INLINE void turn_squares(char *to, const char *from, struct axis rows, struct axis columns,
                              enum form form, bool hangs_over, int size)
{
    const int side = PIECE_BYTES / lane_size(size);
    vu8 v[PIECE_BYTES];
    UNROLLED
    for (int i = 0; i < side; i++) {
        if (form == SEVERAL_SQUARES)
            v[i] = vu8_load_pieces(from, side * columns.from);
        else if (hangs_over && i >= LEAST_SIDE && i >= columns.count)
            v[i] = v[0];
        else
            v[i] = vu8_load_piece(from);
        if (size == 3)
            v[i] = vu8_shuffle(v[i], vu8_load_piece(widened));
        from += columns.from;
        /* Or GCC keeps an offset for every load, and so many spill. */
        if (side > LEAST_SIDE)
            __asm__("" : "+r"(from));
    }
    UNROLLED
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        vu8 zipped[PIECE_BYTES];
        UNROLLED
        for (int i = 0; i < side / 2; i++)
            vu8_zip_pieces(v[i], v[i + side / 2], lane_size(size), zipped + 2 * i);
        UNROLLED
        for (int i = 0; i < side; i++)
            v[i] = zipped[i];
    }
    UNROLLED
    for (int i = 0; i < side; i++) {
        if (hangs_over && i >= LEAST_SIDE && i >= rows.count)
            break;
        if (form == SEVERAL_SQUARES)
            vu8_store(to, v[i]);
        else
            vu8_store_piece(to, size == 3 ? vu8_shuffle(v[i], vu8_load_piece(narrowed)) : v[i]);
        to += rows.to;
        if (side > LEAST_SIDE)
            __asm__("" : "+r"(to));
    }
}

SIMD_INLINE void turn_cells(char *to, const char *from, struct axis rows, struct axis columns,
                            int size)
{
    for (ptrdiff_t y = 0; y < rows.count; y++) {
        for (ptrdiff_t x = 0; x < columns.count; x++)
            memcpy(to + y * rows.to + x * size, from + y * size + x * columns.from, (size_t)size);
    }
}

SIMD_INLINE bool crowds_cache(ptrdiff_t pitch)
{
    return pitch % CROWDING_PITCH == 0;
}

/*
 * For columns that would evict each other: uses up each line of the source before it moves across.
 * Returns how many rows it did, which leaves at least a square's.
 */
SIMD_INLINE ptrdiff_t turn_whole_lines(char *to, const char *from, struct axis rows,
                                       struct axis columns, enum form form, int size)
{
    const ptrdiff_t side = PIECE_BYTES / size;
    const ptrdiff_t width = form == SEVERAL_SQUARES ? VECTOR_BYTES / size : side;
    const ptrdiff_t line = CACHE_LINE / size;
    ptrdiff_t top = 0;
    for (; top + line + side <= rows.count; top += line) {
        for (ptrdiff_t x = 0; x < columns.count; x = next_piece(x, width, columns.count)) {
            for (ptrdiff_t y = top; y < top + line; y += side) {
                turn_squares(to + y * rows.to + x * size, from + y * size + x * columns.from, rows,
                             columns, form, false, size);
            }
        }
    }
    return top;
}

/* Whether the columns are as good as one run of memory. */
SIMD_INLINE bool lie_together(struct axis columns)
{
    return columns.from > 0 && columns.from <= 2 * CACHE_LINE;
}

/*
 * No processor foresees a transpose. Each row of squares asks for as many lines as it uses up,
 * `ahead` bytes further on.
 */
SIMD_INLINE void prefetch_share(const char *from, ptrdiff_t ahead, struct axis columns, ptrdiff_t y,
                                int size)
{
    const int sharers = CACHE_LINE / PIECE_BYTES;
    ptrdiff_t pitch = CACHE_LINE;
    if (lie_together(columns)) {
        from += ahead + y * size * columns.count;
    } else {
        ptrdiff_t first_column = (ptrdiff_t)((size_t)y * lane_size(size) / PIECE_BYTES % sharers);
        from += ahead + y * size + first_column * columns.from;
        pitch = sharers * columns.from;
    }
    for (ptrdiff_t left = columns.count; left >= sharers * PREFETCHES_TOGETHER;
         left -= sharers * PREFETCHES_TOGETHER) {
        UNROLLED
        for (int i = 0; i < PREFETCHES_TOGETHER; i++, from += pitch)
            __builtin_prefetch(from);
    }
}

/* Along long columns, and else to the next band. 0 if there is none, or if it would not pay. */
SIMD_INLINE ptrdiff_t prefetch_distance(struct axis rows, struct axis band, bool is_last, int size)
{
    if (rows.count * size >= LONG_COLUMN_BYTES)
        return 4 * CACHE_LINE;
    /* Narrower elements take long enough to turn for hardware to keep up with one run. */
    return is_last || (lie_together(band) && size < 4) ? 0 : band.count * band.from;
}

/* The last square each way moves back to overlap the one before. */
SIMD_INLINE void turn_band(char *to, const char *from, struct axis rows, struct axis columns,
                           ptrdiff_t ahead, enum form form, bool hangs_over, int size)
{
    const ptrdiff_t side = PIECE_BYTES / lane_size(size);
    const ptrdiff_t width = form == SEVERAL_SQUARES ? VECTOR_BYTES / size : side;
    const ptrdiff_t last = columns.count > width ? columns.count - width : 0;
    ptrdiff_t y = 0;
    if (!hangs_over && size != 3 && crowds_cache(columns.from) && !crowds_cache(rows.to))
        y = turn_whole_lines(to, from, rows, columns, form, size);
    for (; y < rows.count; y = next_piece(y, side, rows.count)) {
        char *row = to + y * rows.to;
        const char *column = from + y * size;
        if (ahead != 0)
            prefetch_share(from, ahead, columns, y, size);
        for (ptrdiff_t x = 0; x < last; x += width)
            turn_squares(row + x * size, column + x * columns.from, rows, columns, form, hangs_over,
                         size);
        turn_squares(row + last * size, column + last * columns.from, rows, columns, form,
                     hangs_over, size);
    }
}

SIMD_INLINE void turn_planes(struct copy *copy, enum form form, bool hangs_over, int size)
{
    const struct axis all_columns = copy->axes[COLUMNS];
    struct axis columns = all_columns;
    struct axis rows = copy->axes[ROWS];
    /* The last rows or columns have nothing to hang over into, and go cell by cell. */
    struct axis last_columns = {size == 3 ? WIDENED_OVERHANG : 0, size, columns.from};
    struct axis last_rows = {last_columns.count, rows.to, size};
    if (hangs_over && rows.count < PIECE_BYTES / size)
        last_columns.count = OVERHANG;
    else if (hangs_over)
        last_rows.count = OVERHANG;
    columns.count -= last_columns.count;
    rows.count -= last_rows.count;
    do {
        char *to = copy->to;
        const char *from = copy->from;
        for (ptrdiff_t x = 0; x < columns.count;) {
            struct axis band = columns;
            band.count =
                columns.count - x < 2 * BAND_BYTES / size ? columns.count - x : BAND_BYTES / size;
            ptrdiff_t ahead = prefetch_distance(rows, band, x + band.count == columns.count, size);
            turn_band(to + x * size, from + x * columns.from, rows, band, ahead, form, hangs_over,
                      size);
            x += band.count;
        }
        if (last_columns.count > 0)
            turn_cells(to + columns.count * size, from + columns.count * columns.from, rows,
                       last_columns, size);
        if (last_rows.count > 0)
            turn_cells(to + rows.count * rows.to, from + rows.count * size, last_rows, all_columns,
                       size);
    } while (copy_advance(copy, ROWS + 1));
}

SIMD_INLINE bool transpose(struct copy *copy, int size)
{
    const ptrdiff_t side = PIECE_BYTES / size;
    const struct axis columns = copy->axes[COLUMNS];
    const struct axis rows = copy->axes[ROWS];
    bool is_wide = VECTOR_BYTES > PIECE_BYTES && columns.count >= VECTOR_BYTES / size + OVERHANG;
    if (rows.count >= side && columns.count >= side) {
        if (is_wide)
            turn_planes(copy, SEVERAL_SQUARES, false, size);
        else
            turn_planes(copy, ONE_SQUARE, false, size);
        return true;
    }

    bool may_read_over = columns.count >= side + OVERHANG && columns.from >= LEAST_SIDE * size;
    bool may_write_over = rows.count >= side + OVERHANG && rows.to == columns.count * size;
    if (side == LEAST_SIDE || !(may_read_over || may_write_over))
        return false;
    if (is_wide)
        turn_planes(copy, SEVERAL_SQUARES, true, size);
    else
        turn_planes(copy, ONE_SQUARE, true, size);
    return true;
}

bool ISA_SYMBOL(copy_transposed)(struct copy *copy)
{
    const struct axis columns = copy->axes[COLUMNS];
    const struct axis rows = copy->axes[ROWS];
    if (columns.to != copy->size || rows.from != copy->size || columns.from == 0 ||
        columns.count < LEAST_SIDE || rows.count < LEAST_SIDE)
        return false;
    if (copy->size == 1)
        return transpose(copy, 1);
    if (copy->size == 2)
        return transpose(copy, 2);
    if (copy->size == 4)
        return transpose(copy, 4);

    const ptrdiff_t least = LEAST_SIDE + WIDENED_OVERHANG;
    if (copy->size != 3 || SHUFFLE_BYTES == 1 || columns.count < least || rows.count < least)
        return false;
    turn_planes(copy, ONE_SQUARE, false, 3);
    return true;
}
