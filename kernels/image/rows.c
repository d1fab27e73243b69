/* The vertical half of resizing, which widens, and the rounding that narrows again. */
#include "kernels/image/internal.h"

enum {
    /* Independent vectors in flight, which also spread the cost of the loop over the taps. */
    BLOCK_VECTORS = 4,
};

/* Rows, and the next of their elements to blend. */
struct source {
    const uint8_t *from;
    ptrdiff_t pitch;
    int rows;
    ptrdiff_t ahead;
    /* If positive, only this many bytes of each row may be read. */
    ptrdiff_t limit;
};

SIMD_INLINE struct source source_of(const struct image_rows *rows, const struct image_taps *taps)
{
    return (struct source){rows->first, rows->pitch, taps->count, .ahead = rows->ahead};
}

/* Rows of bytes end before hardware has learnt to follow them. Those of floats do not. */
SIMD_INLINE void prefetch_next_rows(struct source source, int bytes)
{
    if (source.ahead == 0 || VECTOR_BYTES == 16)
        return;
    for (int row = 0; row < source.rows; row++)
        prefetch_run(source.from + source.ahead + row * source.pitch, bytes);
}

/* The address of a row's elements, or of a padded copy of them. */
SIMD_INLINE const uint8_t *readable_row(struct source source, int row, vu8 *copy)
{
    const uint8_t *from = source.from + row * source.pitch;
    if (source.limit <= 0)
        return from;
    *copy = vu8_load_partial(from, (size_t)source.limit);
    return (const uint8_t *)copy;
}

enum fixed_method {
    /* One row, or a point between two. */
    FIXED_LINEAR,
    /* Rows of one weight: shrinking by a whole factor. */
    FIXED_EVEN,
    FIXED_UNEVEN,
};

/* The rows of equal weight are added, scaled up to fill 15 bits, and multiplied by 1 + `excess`. */
struct fixed_weights {
    vi16 head;
    vi16 tail;
    vi16 scale;
    vi16 excess;
};

/* Here and below, each lane takes `width` neighbouring bytes: 1 or 2. */
SIMD_INLINE vi16 add_bytes(vi16 sums, const uint8_t *from, int width)
{
    return width == 2 ? vi16_add_pairs(sums, vu8_load(from)) : sums + vi16_load_u8(from);
}

SIMD_INLINE vi16 load_fixed(const uint8_t *from, int width)
{
    return width == 2 ? vi16_pair_sums(vu8_load(from)) << 6 : vi16_load_u8_q7(from);
}

SIMD_INLINE void blend_fixed_block(int16_t *to, struct source source,
                                   const struct fixed_weights *weights, enum fixed_method method,
                                   int width, int vectors)
{
    vi16 sums[BLOCK_VECTORS] = {{0}};
    vu8 copies[2];
    int edge = method == FIXED_UNEVEN;
    for (int row = edge; method != FIXED_LINEAR && row < source.rows - edge; row++) {
        const uint8_t *from = readable_row(source, row, copies);
        UNROLLED
        for (int i = 0; i < vectors; i++)
            sums[i] = add_bytes(sums[i], from + i * LANES_16 * width, width);
    }

    const uint8_t *first = readable_row(source, 0, &copies[0]);
    const uint8_t *last = readable_row(source, source.rows - 1, &copies[1]);
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        vi16 head = load_fixed(first + i * LANES_16 * width, width);
        vi16 tail = load_fixed(last + i * LANES_16 * width, width);
        if (method == FIXED_LINEAR) {
            sums[i] = head + vi16_multiply_q15(tail - head, weights->tail);
            continue;
        }
        sums[i] *= weights->scale;
        sums[i] += vi16_multiply_q15(sums[i], weights->excess);
        if (method == FIXED_UNEVEN)
            sums[i] +=
                vi16_multiply_q15(head, weights->head) + vi16_multiply_q15(tail, weights->tail);
    }
    UNROLLED
    for (int i = 0; i < vectors; i++)
        vu8_store(to + i * LANES_16, (vu8)sums[i]);
}

SIMD_INLINE void blend_fixed(int16_t *to, struct source source, const struct image_taps *taps,
                             ptrdiff_t count, enum fixed_method method, int width)
{
    int summed = method == FIXED_UNEVEN ? taps->count - 2 : taps->count;
    int room = 1;
    while (room < summed)
        room *= 2;
    struct fixed_weights weights = {
        .head = vi16_splat(image_fixed_weight(taps->head)),
        .tail = vi16_splat(image_fixed_weight(taps->tail)),
        .scale = vi16_splat((int16_t)(128 / width >> __builtin_ctz((unsigned)room))),
        .excess = vi16_splat((int16_t)(image_q15(taps->body * room) - 32768)),
    };

    const uint8_t *from = source.from;
    ptrdiff_t block = BLOCK_VECTORS * LANES_16;
    for (ptrdiff_t at = 0; count >= block && at < count; at += block) {
        at = piece_start(at, block, count);
        source.from = from + at * width;
        prefetch_next_rows(source, (int)block * width);
        blend_fixed_block(to + at, source, &weights, method, width, BLOCK_VECTORS);
    }
    for (ptrdiff_t at = 0; count < block && at < count; at += LANES_16) {
        at = piece_start(at, LANES_16, count);
        source.from = from + at * width;
        source.limit = count < LANES_16 ? count * width : 0;
        blend_fixed_block(to + at, source, &weights, method, width, 1);
    }
}

SIMD_INLINE void blend_any_fixed(int16_t *to, struct source source, const struct image_taps *taps,
                                 ptrdiff_t count, int width)
{
    if (taps->count <= 2)
        blend_fixed(to, source, taps, count, FIXED_LINEAR, width);
    else if (taps->head == taps->body && taps->tail == taps->body)
        blend_fixed(to, source, taps, count, FIXED_EVEN, width);
    else
        blend_fixed(to, source, taps, count, FIXED_UNEVEN, width);
}

void ISA_SYMBOL(image_blend_row_pairs)(void *to, const struct image_rows *from,
                                       const struct image_taps *taps, ptrdiff_t count)
{
    blend_any_fixed(to, source_of(from, taps), taps, count, 2);
}

/* As many elements as fill `vectors` vectors, which for doubles is even. */
SIMD_INLINE void load_reals(vu8 *reals, int vectors, const uint8_t *from, enum td_dtype dtype,
                            enum image_precision precision)
{
    UNROLLED
    for (int i = 0; i < vectors; i += (int)precision / 4) {
        vi32 lanes = load_lanes(from, dtype);
        from += LANES_32 * element_size(dtype);
        if (precision == IMAGE_FLOAT) {
            reals[i] = dtype == TD_F32 ? (vu8)lanes : (vu8)vf32_from_i32(lanes);
        } else {
            union halves halves = {(vu8)lanes};
            UNROLLED
            for (int half = 0; half < 2; half++) {
                reals[i + half] = dtype == TD_F32
                                      ? (vu8) __builtin_convertvector(halves.f32[half], vf64)
                                      : (vu8) __builtin_convertvector(halves.i32[half], vf64);
            }
        }
    }
}

struct real_weights {
    vu8 head;
    vu8 body;
    vu8 tail;
};

SIMD_INLINE struct real_weights splat_weights(const struct image_taps *taps,
                                              enum image_precision precision)
{
    return (struct real_weights){real_splat(taps->head, precision),
                                 real_splat(taps->body, precision),
                                 real_splat(taps->tail, precision)};
}

SIMD_INLINE void blend_real_block(uint8_t *to, struct source source,
                                  const struct real_weights *weights, enum td_dtype dtype,
                                  enum image_precision precision, int vectors)
{
    vu8 sums[BLOCK_VECTORS];
    vu8 copy;
    load_reals(sums, vectors, readable_row(source, 0, &copy), dtype, precision);
    UNROLLED
    for (int i = 0; i < vectors; i++)
        sums[i] = real_multiply(sums[i], weights->head, precision);
    for (int row = 1; row < source.rows; row++) {
        vu8 weight = row < source.rows - 1 ? weights->body : weights->tail;
        vu8 reals[BLOCK_VECTORS];
        load_reals(reals, vectors, readable_row(source, row, &copy), dtype, precision);
        UNROLLED
        for (int i = 0; i < vectors; i++)
            sums[i] = real_add(sums[i], real_multiply(reals[i], weight, precision), precision);
    }
    UNROLLED
    for (int i = 0; i < vectors; i++)
        vu8_store(to + i * VECTOR_BYTES, sums[i]);
}

SIMD_INLINE void blend_real(uint8_t *to, struct source source, const struct image_taps *taps,
                            ptrdiff_t count, enum td_dtype dtype, enum image_precision precision)
{
    struct real_weights weights = splat_weights(taps, precision);
    const uint8_t *from = source.from;
    int lane = (int)precision;
    ptrdiff_t block = BLOCK_VECTORS * VECTOR_BYTES / lane;
    for (ptrdiff_t at = 0; count >= block && at < count; at += block) {
        at = piece_start(at, block, count);
        source.from = from + at * element_size(dtype);
        blend_real_block(to + at * lane, source, &weights, dtype, precision, BLOCK_VECTORS);
    }
    for (ptrdiff_t at = 0; count < block && at < count; at += LANES_32) {
        at = piece_start(at, LANES_32, count);
        source.from = from + at * element_size(dtype);
        source.limit = count < LANES_32 ? count * element_size(dtype) : 0;
        blend_real_block(to + at * lane, source, &weights, dtype, precision, lane / 4);
    }
}

SIMD_INLINE void blend_any_real(uint8_t *to, struct source source, const struct image_taps *taps,
                                ptrdiff_t count, enum td_dtype dtype,
                                enum image_precision precision)
{
    switch (dtype) {
    case TD_F32:
        blend_real(to, source, taps, count, TD_F32, precision);
        break;
    case TD_I32:
        blend_real(to, source, taps, count, TD_I32, IMAGE_DOUBLE);
        break;
    case TD_I16:
        blend_real(to, source, taps, count, TD_I16, precision);
        break;
    case TD_U16:
        blend_real(to, source, taps, count, TD_U16, precision);
        break;
    case TD_I8:
        blend_real(to, source, taps, count, TD_I8, precision);
        break;
    case TD_U8:
        blend_real(to, source, taps, count, TD_U8, precision);
        break;
    }
}

void ISA_SYMBOL(image_blend_rows)(void *to, enum image_precision precision,
                                  const struct image_rows *from, const struct image_taps *taps,
                                  ptrdiff_t count)
{
    struct source source = source_of(from, taps);
    if (precision == IMAGE_DOUBLE)
        blend_any_real(to, source, taps, count, from->dtype, IMAGE_DOUBLE);
    else if (precision == IMAGE_FLOAT)
        blend_any_real(to, source, taps, count, from->dtype, IMAGE_FLOAT);
    else
        blend_any_fixed(to, source, taps, count, 1);
}

/* Neighbouring pixels blend as rows do. */
SIMD_INLINE void blend_pixels(uint8_t *to, const uint8_t *from, const struct image_taps *taps,
                              ptrdiff_t count, ptrdiff_t bytes, bool fills_vector)
{
    int64_t first = taps[0].first;
    for (ptrdiff_t i = 0; i < count; i++, to += bytes) {
        struct real_weights weights = splat_weights(&taps[i], IMAGE_FLOAT);
        const uint8_t *pixel = from + (ptrdiff_t)(taps[i].first - first) * bytes;
        struct source source = {.from = pixel, .pitch = bytes, .rows = taps[i].count};
        if (!fills_vector) {
            vu8 sum;
            blend_real_block((uint8_t *)&sum, source, &weights, TD_F32, IMAGE_FLOAT, 1);
            vu8_store_partial(to, sum, (size_t)bytes);
            continue;
        }
        for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
            at = piece_start(at, VECTOR_BYTES, bytes);
            source.from = pixel + at;
            blend_real_block(to + at, source, &weights, TD_F32, IMAGE_FLOAT, 1);
        }
    }
}

void ISA_SYMBOL(image_blend_pixels)(void *to, const void *from, const struct image_taps *taps,
                                    ptrdiff_t count, ptrdiff_t channels)
{
    if (channels >= LANES_32)
        blend_pixels(to, from, taps, count, channels * IMAGE_FLOAT, true);
    else
        blend_pixels(to, from, taps, count, channels * IMAGE_FLOAT, false);
}

/* LANES_32 numbers, as floats for TD_F32, and else rounded half to even. */
SIMD_INLINE vi32 round_lanes(const uint8_t *from, enum image_precision precision, bool to_float)
{
    if (precision == IMAGE_FLOAT)
        return to_float ? (vi32)vu8_load(from) : vi32_from_f32(vf32_load(from));
    vf64 front = (vf64)vu8_load(from);
    vf64 back = (vf64)vu8_load(from + VECTOR_BYTES);
    if (to_float) {
        union halves floats = {.f32 = {__builtin_convertvector(front, half_vf32),
                                       __builtin_convertvector(back, half_vf32)}};
        return (vi32)floats.whole;
    }
    /* Beside a number this large there is no room for a fraction: the low bits are the integer. */
    vu8 words[2];
    vu8_unzip((vu8)(front + 0x1.8p52), (vu8)(back + 0x1.8p52), 4, words);
    return (vi32)words[0];
}

SIMD_INLINE void round_elements(uint8_t *to, enum td_dtype dtype, const uint8_t *from,
                                enum image_precision precision, ptrdiff_t count, int size)
{
    for (ptrdiff_t at = 0; at < count * size; at += VECTOR_BYTES) {
        vi32 lanes[4];
        UNROLLED
        for (int i = 0; i < 4 / size; i++) {
            lanes[i] = round_lanes(from, precision, size == 4 && dtype == TD_F32);
            from += LANES_32 * (int)precision;
        }
        vu8 packed = (vu8)lanes[0];
        if (size == 2) {
            packed = dtype == TD_I16 ? (vu8)vi16_pack(lanes[0], lanes[1])
                                     : (vu8)vu16_pack(lanes[0], lanes[1]);
        } else if (size == 1) {
            packed = vu8_pack_words(lanes, dtype == TD_I8);
        }
        store_at_most(to + at, packed, count * size - at);
    }
}

void ISA_SYMBOL(image_round_row)(void *to, enum td_dtype dtype, const void *from,
                                 enum image_precision precision, ptrdiff_t count)
{
    if (element_size(dtype) == 4)
        round_elements(to, dtype, from, precision, count, 4);
    else if (element_size(dtype) == 2)
        round_elements(to, dtype, from, precision, count, 2);
    else
        round_elements(to, dtype, from, precision, count, 1);
}
