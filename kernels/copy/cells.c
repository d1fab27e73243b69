/* Any strides, with a move or two for each cell. */
#include "kernels/copy/loops.h"
#include "kernels/copy/moves.h"

#include <stdlib.h>

enum {
    /* Rows that share cache lines are cut to this many cells, so that the lines last. */
    BAND_CELLS = 32,
    THIN_BAND_CELLS = 128,
    ROWS_AHEAD = 6,
    BYTES_AHEAD = 2 * CACHE_LINE,
    FEW_CELLS = 4,
};

SIMD_INLINE void move_row(char *to, const char *from, struct axis row, int size, int width)
{
    if (width <= 2 || size == width) {
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < row.count; i++)
            move_bytes(to + i * row.to, from + i * row.from, width);
    } else {
#pragma GCC unroll 2
        for (ptrdiff_t i = 0; i < row.count; i++)
            move_ends(to + i * row.to, from + i * row.from, size, width);
    }
}

/*
 * No processor foresees a transpose. Each row asks for a later row of the destination, and for a
 * later line of its share of the columns.
 */
SIMD_INLINE void prefetch_band(const char *to, const char *from, struct axis row, struct axis rows,
                               ptrdiff_t y, int width)
{
    for (ptrdiff_t at = 0; y + ROWS_AHEAD < rows.count && at < row.count * row.to; at += CACHE_LINE)
        __builtin_prefetch(to + ROWS_AHEAD * rows.to + at, 1);
    const int cells_a_line = CACHE_LINE / width;
    for (ptrdiff_t x = y & (cells_a_line - 1); x < row.count; x += cells_a_line)
        __builtin_prefetch(from + x * row.from + BYTES_AHEAD);
}

SIMD_INLINE void move_planes(struct copy *copy, int width)
{
    const int size = copy->size;
    bool swaps = copy->axes[COLUMNS].count <= FEW_CELLS && copy->axes[ROWS].count > FEW_CELLS;
    const struct axis columns = copy->axes[swaps ? ROWS : COLUMNS];
    const struct axis rows = copy->axes[swaps ? COLUMNS : ROWS];
    ptrdiff_t band = columns.count;
    if (rows.count > 1 && (swaps || labs(rows.from) < labs(columns.from)))
        band = rows.count > FEW_CELLS ? BAND_CELLS : THIN_BAND_CELLS;
    bool prefetches =
        width > 4 && columns.to == size && rows.from == size && rows.count > ROWS_AHEAD;
    do {
        for (ptrdiff_t x = 0; x < columns.count; x += band) {
            struct axis row = columns;
            row.count = columns.count - x < band ? columns.count - x : band;
            char *to = copy->to + x * columns.to;
            const char *from = copy->from + x * columns.from;
            for (ptrdiff_t y = 0; y < rows.count; y++) {
                if (prefetches)
                    prefetch_band(to + y * rows.to, from + y * rows.from, row, rows, y, width);
                move_row(to + y * rows.to, from + y * rows.from, row, size, width);
            }
        }
    } while (copy_advance(copy, ROWS + 1));
}

void ISA_SYMBOL(copy_cells)(struct copy *copy)
{
    switch (width_of(copy->size)) {
    case 1:
        move_planes(copy, 1);
        break;
    case 2:
        move_planes(copy, 2);
        break;
    case 4:
        move_planes(copy, 4);
        break;
    case 8:
        move_planes(copy, 8);
        break;
    case 16:
        move_planes(copy, 16);
        break;
    case 32:
        move_planes(copy, 32);
        break;
    default:
        move_planes(copy, MOST_MOVED_BYTES);
        break;
    }
}
