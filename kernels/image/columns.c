/*
 * The horizontal half of resizing: gathers, and the blends that go through them.
 *
 * A gather cuts each result vector into equal pieces, each shuffled out of one load. Its plan
 * takes the largest piece whose elements always lie within a load, so the cost follows the ratio:
 * one load a vector when enlarging, more when shrinking, and at worst one for each lane.
 */
#include "kernels/image/internal.h"

/* Plans with no pieces. The first lists offsets: of every element, or of every run. */
enum {
    PIECE_LANES = 0,
    PIECE_IN_ORDER = -1,
};

SIMD_INLINE bool piece_exists(int piece)
{
    return piece >= GATHER_SMALLEST_PIECE && piece <= GATHER_WINDOW;
}

/* Calls an inline function with the piece as its last argument, and as a constant. */
#define WITH_PIECE(piece, function, ...)            \
    do {                                            \
        if (piece_exists(64) && (piece) == 64)      \
            function(__VA_ARGS__, 64);              \
        else if (piece_exists(32) && (piece) == 32) \
            function(__VA_ARGS__, 32);              \
        else if (piece_exists(16) && (piece) == 16) \
            function(__VA_ARGS__, 16);              \
        else if (piece_exists(8) && (piece) == 8)   \
            function(__VA_ARGS__, 8);               \
        else if (piece_exists(4) && (piece) == 4)   \
            function(__VA_ARGS__, 4);               \
        else if ((piece) == PIECE_IN_ORDER)         \
            function(__VA_ARGS__, PIECE_IN_ORDER);  \
        else                                        \
            function(__VA_ARGS__, PIECE_LANES);     \
    } while (0)

/* Finds each piece's window. False if some piece does not fit in one. */
static bool place_windows(const struct image_gather *gather, const int32_t *offsets, int lanes,
                          int32_t *starts)
{
    int32_t last_start = gather->source_bytes - GATHER_WINDOW;
    if (last_start < 0)
        last_start = 0;
    for (int at = 0; at < gather->count; at += lanes) {
        int end = at + lanes < gather->count ? at + lanes : gather->count;
        int32_t lowest = last_start;
        int32_t highest = 0;
        for (int i = at; i < end; i++) {
            lowest = offsets[i] < lowest ? offsets[i] : lowest;
            highest = offsets[i] > highest ? offsets[i] : highest;
        }
        if (highest + gather->size - lowest > GATHER_WINDOW)
            return false;
        *starts++ = lowest;
    }
    return true;
}

SIMD_INLINE void fill_sized_index(struct image_gather gather, const int32_t *offsets,
                                  uint8_t *index, int size)
{
    const int lanes = gather.piece / size;
    const int32_t *start = gather.starts;
    for (int at = 0; at < gather.count; at += lanes, start++) {
        int end = at + lanes < gather.count ? at + lanes : gather.count;
        int32_t shift = gather_bias(at * size, gather.piece) - *start;
        for (int i = at; i < end; i++) {
            /* Each byte is one more than the one before, and the lowest comes first. */
            uint64_t bytes =
                (uint64_t)(offsets[i] + shift) * 0x0101010101010101 + 0x0706050403020100;
            memcpy(index + i * size, &bytes, (size_t)size);
        }
    }
}

static void fill_index(const struct image_gather *gather, const int32_t *offsets, uint8_t *index)
{
    if (gather->size == 1)
        fill_sized_index(*gather, offsets, index, 1);
    else if (gather->size == 2)
        fill_sized_index(*gather, offsets, index, 2);
    else if (gather->size == 4)
        fill_sized_index(*gather, offsets, index, 4);
    else
        fill_sized_index(*gather, offsets, index, 8);
}

size_t ISA_SYMBOL(image_plan_gather)(struct image_gather *gather, const int32_t *offsets,
                                     void *memory)
{
    int in_order = 0;
    while (in_order < gather->count && offsets[in_order] == in_order * gather->size)
        in_order++;
    if (in_order == gather->count) {
        gather->piece = PIECE_IN_ORDER;
        return 0;
    }

    size_t padded = image_padded((size_t)gather->count);
    size_t index_bytes = padded * (size_t)gather->size;
    /* A piece costs about as much as moving a run by itself. */
    int run_bytes = gather->run * gather->size;
    for (int piece = can_gather() ? GATHER_WINDOW : 0; piece_exists(piece) && piece > run_bytes;
         piece /= 2) {
        int32_t *starts = (int32_t *)((uint8_t *)memory + index_bytes);
        size_t bytes = index_bytes + index_bytes / (size_t)piece * sizeof *starts;
        memset(memory, 0, bytes);
        if (place_windows(gather, offsets, piece / gather->size, starts)) {
            gather->piece = piece;
            gather->starts = starts;
            gather->index = memory;
            fill_index(gather, offsets, memory);
            return bytes;
        }
    }
    gather->piece = PIECE_LANES;
    int32_t *starts = memset(memory, 0, padded * sizeof *offsets);
    for (int i = 0; i * gather->run < gather->count; i++)
        starts[i] = offsets[i * gather->run];
    gather->starts = starts;
    return padded * sizeof *offsets;
}

/* One vector of a gather's elements. */
SIMD_INLINE vu8 gather_vector(const uint8_t *from, const struct image_gather *gather, size_t vector,
                              int size, int piece)
{
    if (piece == PIECE_IN_ORDER)
        return vu8_load(from + vector * VECTOR_BYTES);
    const int32_t *starts = gather->starts + vector * (VECTOR_BYTES / (piece ? piece : size));
    if (piece)
        return vu8_gather(from, starts, vu8_load(gather->index + vector * VECTOR_BYTES), piece);

    vi16 fixed = {0};
    vf32 floats = {0};
    vf64 doubles = {0};
    UNROLLED
    for (int i = 0; i < VECTOR_BYTES / size; i++) {
        const void *element = from + starts[i];
        if (size == IMAGE_FIXED)
            fixed[i] = *(const int16_t *)element;
        else if (size == IMAGE_FLOAT)
            floats[i] = *(const float *)element;
        else
            doubles[i] = *(const double *)element;
    }
    if (size == IMAGE_FIXED)
        return (vu8)fixed;
    return size == IMAGE_FLOAT ? (vu8)floats : (vu8)doubles;
}

/* A run is one move of `move` bytes if `exact`, and else two that overlap. */
SIMD_INLINE void move_runs(uint8_t *to, const uint8_t *from, struct image_gather gather,
                           size_t move, bool exact)
{
    size_t bytes = exact ? move : (size_t)gather.run * gather.size;
    int runs = gather.count / gather.run;
#pragma GCC unroll 2
    for (int i = 0; i < runs; i++, to += bytes) {
        const uint8_t *run = from + gather.starts[i];
        memcpy(to, run, move);
        if (!exact)
            memcpy(to + bytes - move, run + bytes - move, move);
    }
}

/* A fourth byte goes with each run but the last few, and the next run overwrites it. */
static void move_triples(uint8_t *to, const uint8_t *from, struct image_gather gather)
{
    int runs = gather.count / gather.run;
    int whole = runs - 1;
    while (whole > 0 && gather.starts[whole - 1] + 4 > gather.source_bytes)
        whole--;
#pragma GCC unroll 4
    for (int i = 0; i < whole; i++)
        memcpy(to + 3 * i, from + gather.starts[i], 4);
    for (int i = whole; i < runs; i++)
        memcpy(to + 3 * i, from + gather.starts[i], 3);
}

static void gather_runs(uint8_t *to, const uint8_t *from, const struct image_gather *gather)
{
    int bytes = gather->run * gather->size;
    if (bytes == 1)
        move_runs(to, from, *gather, 1, true);
    else if (bytes == 2)
        move_runs(to, from, *gather, 2, true);
    else if (bytes == 3)
        move_triples(to, from, *gather);
    else if (bytes == 4)
        move_runs(to, from, *gather, 4, true);
    else if (bytes <= 8)
        move_runs(to, from, *gather, 4, false);
    else if (bytes <= 16)
        move_runs(to, from, *gather, 8, false);
    else if (bytes <= 32)
        move_runs(to, from, *gather, 16, false);
    else
        move_runs(to, from, *gather, 32, false);
}

SIMD_INLINE void gather_row(uint8_t *to, const uint8_t *from, struct image_gather gather, int piece)
{
    if (piece == PIECE_IN_ORDER) {
        memcpy(to, from, (size_t)gather.count * gather.size);
        return;
    }
    if (piece == PIECE_LANES) {
        gather_runs(to, from, &gather);
        return;
    }

    uint8_t short_row[VECTOR_BYTES];
    if (gather.source_bytes < GATHER_WINDOW) {
        vu8_store(short_row, vu8_load_partial(from, (size_t)gather.source_bytes));
        from = short_row;
    }
    ptrdiff_t bytes = (ptrdiff_t)gather.count * gather.size;
    size_t vector = 0;
    for (; bytes >= 2 * VECTOR_BYTES; bytes -= 2 * VECTOR_BYTES, vector += 2) {
        vu8 front = gather_vector(from, &gather, vector, 1, piece);
        vu8 back = gather_vector(from, &gather, vector + 1, 1, piece);
        vu8_store(to + vector * VECTOR_BYTES, front);
        vu8_store(to + (vector + 1) * VECTOR_BYTES, back);
    }
    for (; bytes > 0; bytes -= VECTOR_BYTES, vector++) {
        store_at_most(to + vector * VECTOR_BYTES, gather_vector(from, &gather, vector, 1, piece),
                      bytes);
    }
}

void ISA_SYMBOL(image_gather)(void *to, const void *from, const struct image_gather *gather)
{
    WITH_PIECE(gather->piece, gather_row, to, from, *gather);
}

enum {
    /* Vectors of sums in the making: enough to keep an in-order core busy. */
    MOST_SUMS = 4,
};

struct blend {
    enum image_precision precision;
    int piece;
    size_t vector;
    /* Every tap uses the same gather, further on. */
    const uint8_t *from;
    vu8 first[MOST_SUMS];
    vu8 sums[MOST_SUMS];
};

SIMD_INLINE vu8 load_weights(const void *weights, size_t vector)
{
    return vu8_load((const uint8_t *)weights + vector * VECTOR_BYTES);
}

SIMD_INLINE void add_first_tap(struct blend *blend, int vectors,
                               const struct image_columns *columns)
{
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        size_t vector = blend->vector + i;
        vu8 x =
            gather_vector(blend->from, &columns->gather, vector, blend->precision, blend->piece);
        blend->first[i] = x;
        if (blend->precision != IMAGE_FIXED)
            x = real_multiply(x, load_weights(columns->first_weights, vector), blend->precision);
        blend->sums[i] = x;
    }
}

enum tap {
    TAP_BODY,
    TAP_PENULTIMATE,
    TAP_LAST,
};

SIMD_INLINE void add_tap(struct blend *blend, int vectors, const struct image_columns *columns,
                         enum tap tap, vu8 body_weight)
{
    enum image_precision precision = blend->precision;
    const void *weights = tap == TAP_LAST ? columns->last_weights : columns->penultimate_weights;
    blend->from += columns->tap_bytes;
    /* Else GCC adds the two parts of this to each window's start. */
    __asm__("" : "+r"(blend->from));
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        size_t vector = blend->vector + i;
        vu8 x = gather_vector(blend->from, &columns->gather, vector, precision, blend->piece);
        vu8 weight = tap == TAP_BODY ? body_weight : load_weights(weights, vector);
        if (precision == IMAGE_FIXED) {
            /* Weighing the difference from the first tap keeps a flat image exactly flat. */
            vi16 change = vi16_multiply_q15((vi16)x - (vi16)blend->first[i], (vi16)weight);
            blend->sums[i] = (vu8)((vi16)blend->sums[i] + change);
            continue;
        }
        /* A last tap with no weight is some other pixel's, and must not bring a NaN with it. */
        if (tap == TAP_LAST)
            x &= precision == IMAGE_FLOAT ? (vu8)((vi32)weight > 0) : (vu8)((vf64)weight > 0);
        blend->sums[i] = real_add(blend->sums[i], real_multiply(x, weight, precision), precision);
    }
}

/* Leaves the results in the first of `sums`, and returns how many vectors they fill. */
SIMD_INLINE int blend_vectors(struct blend *blend, int vectors, const struct image_columns *columns,
                              int taps, vu8 body_weight)
{
    add_first_tap(blend, vectors, columns);
    if (taps > 2) {
        for (int tap = 3; tap < taps; tap++)
            add_tap(blend, vectors, columns, TAP_BODY, body_weight);
        add_tap(blend, vectors, columns, TAP_PENULTIMATE, body_weight);
    }
    if (taps > 1)
        add_tap(blend, vectors, columns, TAP_LAST, body_weight);
    if (blend->precision != IMAGE_FIXED)
        return vectors;
    UNROLLED
    for (int i = 0; i < vectors / 2; i++)
        blend->sums[i] =
            vu8_pack_rounded((vi16)blend->sums[2 * i], (vi16)blend->sums[2 * i + 1], 7);
    return vectors / 2;
}

SIMD_INLINE void blend_row(uint8_t *to, const uint8_t *from, struct image_columns columns,
                           enum image_precision precision, int piece)
{
    /* No plan has such pieces: a lane at a time does as well. */
    if (piece > 0 && piece <= (int)precision)
        return;
    vu8 body_weight = precision == IMAGE_FIXED
                          ? (vu8)vi16_splat(image_fixed_weight(columns.body_weight))
                          : real_splat(columns.body_weight, precision);
    ptrdiff_t bytes = (ptrdiff_t)columns.gather.count * (precision == IMAGE_FIXED ? 1 : precision);
    size_t vector = 0;
    /* Linear interpolation is most of the work in practice. */
    bool is_linear = precision != IMAGE_DOUBLE && piece > 0 && columns.taps == 2;
    /* x86 has registers for the windows' starts of only two vectors. */
    const int sums = VECTOR_BYTES > 16 ? 2 : MOST_SUMS;
    const int turn_bytes = (precision == IMAGE_FIXED ? sums / 2 : sums) * VECTOR_BYTES;
    for (; is_linear && bytes >= turn_bytes; vector += sums) {
        struct blend blend = {precision, piece, vector, .from = from};
        int filled = blend_vectors(&blend, sums, &columns, 2, body_weight);
        UNROLLED
        for (int i = 0; i < filled; i++, to += VECTOR_BYTES, bytes -= VECTOR_BYTES)
            vu8_store(to, blend.sums[i]);
    }
    for (; bytes > 0; vector += 2) {
        struct blend blend = {precision, piece, vector, .from = from};
        int filled = blend_vectors(&blend, 2, &columns, columns.taps, body_weight);
        for (int i = 0; i < filled && bytes > 0; i++) {
            store_at_most(to, i ? blend.sums[1] : blend.sums[0], bytes);
            to += VECTOR_BYTES;
            bytes -= VECTOR_BYTES;
        }
    }
}

void ISA_SYMBOL(image_blend_columns)(void *to, const void *from,
                                     const struct image_columns *columns)
{
    int piece = columns->gather.piece;
    if (columns->gather.size == IMAGE_DOUBLE)
        WITH_PIECE(piece, blend_row, to, from, *columns, IMAGE_DOUBLE);
    else if (columns->gather.size == IMAGE_FLOAT)
        WITH_PIECE(piece, blend_row, to, from, *columns, IMAGE_FLOAT);
    else
        WITH_PIECE(piece, blend_row, to, from, *columns, IMAGE_FIXED);
}
