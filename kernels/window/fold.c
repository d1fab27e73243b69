/* Maxima and sums of a few shifted copies of an array: one axis of any pool. */
#include "kernels/simd/window.h"
#include "kernels/window/parts.h"

enum method {
    MAXIMUM,
    ORDINARY_MAXIMUM,
    SUM,
    SHORT_SUM,
};

/* Known at compile time in every loop. */
struct operation {
    enum td_dtype source;
    enum method method;
};

enum {
    /* Independent vectors that share one walk over the taps. */
    GROUP = 4,
};

SIMD_INLINE ptrdiff_t result_size(struct operation operation)
{
    if (operation.method == SUM)
        return 4;
    return operation.method == SHORT_SUM ? 2 : element_size(operation.source);
}

SIMD_INLINE vu8 neutral(struct operation operation)
{
    if (operation.method == SUM)
        return (vu8)vf32_splat(-0.0f);
    if (operation.method == SHORT_SUM)
        return vu8_splat(0);
    switch (operation.source) {
    case TD_F32:
        return (vu8)vf32_splat(-__builtin_inff());
    case TD_I32:
        return (vu8)vi32_splat(INT32_MIN);
    case TD_I16:
        return (vu8)vi16_splat(INT16_MIN);
    default:
        return vu8_splat(lowest_byte(operation.source == TD_I8));
    }
}

SIMD_INLINE vu8 load_tap(const char *from, struct operation operation)
{
    if (operation.source == TD_F32)
        return operation.method == MAXIMUM ? vu8_load_once(from) : vu8_load(from);
    if (operation.method == SUM)
        return (vu8)vf32_from_i32(load_lanes(from, operation.source));
    if (operation.method == SHORT_SUM && element_size(operation.source) == 1)
        return (vu8)load_short_lanes(from, operation.source == TD_I8);
    return vu8_load(from);
}

SIMD_INLINE vu8 combine(vu8 a, vu8 b, struct operation operation)
{
    switch (operation.method) {
    case SUM:
        return (vu8)vf32_add((vf32)a, (vf32)b);
    case SHORT_SUM:
        return (vu8)((vu16)a + (vu16)b);
    case ORDINARY_MAXIMUM:
        return (vu8)vf32_max_ordinary((vf32)a, (vf32)b);
    default:
        return extreme_elements(a, b, operation.source, true);
    }
}

/* `count` neighbouring vectors of the first row, from element `at`. */
SIMD_INLINE void fold_vectors(const struct fold *fold, ptrdiff_t at, int count, vu8 v[],
                              struct operation operation)
{
    ptrdiff_t source_step = VECTOR_BYTES / result_size(operation) * element_size(operation.source);
    const char *to = fold->band.to.data + at * result_size(operation);
    const char *from = fold->band.from.data + at * element_size(operation.source);
    int tap = 0;
    if (fold->accumulate || fold->taps == 0) {
        UNROLLED
        for (int i = 0; i < count; i++)
            v[i] = fold->accumulate ? vu8_load(to + i * VECTOR_BYTES) : neutral(operation);
    } else {
        UNROLLED
        for (int i = 0; i < count; i++)
            v[i] = load_tap(from + i * source_step, operation);
        tap++;
    }
    for (; tap < fold->taps; tap++) {
        const char *source = from + tap * fold->tap_pitch;
        UNROLLED
        for (int i = 0; i < count; i++)
            v[i] = combine(v[i], load_tap(source + i * source_step, operation), operation);
    }
}

SIMD_INLINE void fold_long_row(const struct fold *fold, struct operation operation)
{
    ptrdiff_t size = result_size(operation);
    ptrdiff_t lanes = VECTOR_BYTES / size;
    char *to = fold->band.to.data;

    /* The last vector overlaps the one before, so it reads before anything is replaced. */
    ptrdiff_t last_at = fold->band.width - lanes;
    vu8 last;
    fold_vectors(fold, last_at, 1, &last, operation);

    /* So does the first. The others are aligned, since a store across two cache lines is slow. */
    ptrdiff_t first_at = 0;
    if (VECTOR_BYTES > 16 && last_at > GROUP * lanes)
        first_at = (ptrdiff_t)(-(uintptr_t)to % VECTOR_BYTES) / size;
    vu8 first = last;
    if (first_at > 0)
        fold_vectors(fold, 0, 1, &first, operation);

    vu8 v[GROUP];
    ptrdiff_t at = first_at;
    for (; at + (GROUP - 1) * lanes < last_at; at += GROUP * lanes) {
        fold_vectors(fold, at, GROUP, v, operation);
        UNROLLED
        for (int i = 0; i < GROUP; i++)
            put_result(to + at * size + i * VECTOR_BYTES, v[i], VECTOR_BYTES, fold->streams);
    }
    for (; at < last_at; at += lanes) {
        fold_vectors(fold, at, 1, v, operation);
        put_result(to + at * size, v[0], VECTOR_BYTES, fold->streams);
    }
    if (first_at > 0)
        vu8_store(to, first);
    put_result(to + last_at * size, last, VECTOR_BYTES, fold->streams);
}

/* Maxima of two rows whose windows are one tap apart, and so share all their taps but one. */
SIMD_INLINE void fold_two_rows(const struct fold *fold, struct operation operation)
{
    struct fold shared = *fold;
    shared.band.from.data += fold->tap_pitch;
    shared.taps--;
    shared.accumulate = false;
    ptrdiff_t size = result_size(operation);
    ptrdiff_t bytes = fold->band.width * size;
    ptrdiff_t piece = GROUP * VECTOR_BYTES;
    ptrdiff_t skew = (ptrdiff_t)((uintptr_t)fold->band.to.data % VECTOR_BYTES);
    for (ptrdiff_t next = -skew; next < bytes; next += piece) {
        ptrdiff_t at = clamped(next, 0, bytes - piece);
        vu8 v[GROUP];
        fold_vectors(&shared, at / size, GROUP, v, operation);
        UNROLLED
        for (int row = 0; row < 2; row++) {
            const char *from = fold->band.from.data + row * fold->taps * fold->tap_pitch + at;
            char *to = rows_skip(fold->band.to, row).data + at;
            UNROLLED
            for (int i = 0; i < GROUP; i++)
                vu8_store(to + i * VECTOR_BYTES,
                          combine(v[i], load_tap(from + i * VECTOR_BYTES, operation), operation));
        }
    }
}

/* A whole vector loads quicker than a part, and is safe if it ends before the band's last row. */
SIMD_INLINE void fold_short_row(const struct fold *fold, struct operation operation)
{
    size_t source_bytes = (size_t)(fold->band.width * element_size(operation.source));
    size_t result_bytes = (size_t)(fold->band.width * result_size(operation));
    bool has_room = (fold->band.row_count - 1) * fold->band.from.pitch >= VECTOR_BYTES;
    vu8 v = neutral(operation);
    if (fold->accumulate)
        v = vu8_load_partial(fold->band.to.data, result_bytes);
    for (int tap = 0; tap < fold->taps; tap++) {
        const char *from = fold->band.from.data + tap * fold->tap_pitch;
        vu8 raw = has_room ? vu8_load(from) : vu8_load_partial(from, source_bytes);
        v = combine(v, load_tap((const char *)&raw, operation), operation);
    }
    vu8_store_partial(fold->band.to.data, v, result_bytes);
}

SIMD_INLINE void fold_rows(struct fold fold, struct operation operation)
{
    struct window_band *band = &fold.band;
    bool pairs_rows = (operation.method == MAXIMUM || operation.method == ORDINARY_MAXIMUM) &&
                      fold.taps > 2 && fold.tap_pitch == band->from.pitch && !fold.accumulate &&
                      band->to.data != band->from.data &&
                      band->width * result_size(operation) >= GROUP * VECTOR_BYTES;
    for (; pairs_rows && band->row_count >= 2; band->row_count -= 2) {
        fold_two_rows(&fold, operation);
        band->to = rows_skip(band->to, 2);
        band->from = rows_skip(band->from, 2);
    }
    if (band->to.pitch == band->width * result_size(operation) &&
        band->from.pitch == band->width * element_size(operation.source)) {
        band->width *= band->row_count;
        band->row_count = band->row_count > 0;
    }
    for (; band->row_count > 0; band->row_count--) {
        if (band->width * result_size(operation) >= VECTOR_BYTES)
            fold_long_row(&fold, operation);
        else
            fold_short_row(&fold, operation);
        band->to = rows_skip(band->to, 1);
        band->from = rows_skip(band->from, 1);
    }
}

static bool are_ordinary(struct rows rows, ptrdiff_t row_count, ptrdiff_t width)
{
    if (width < LANES_32)
        return false;
    vi32 minus_zero = vi32_splat(INT32_MIN);
    for (ptrdiff_t y = 0; y < row_count; y++) {
        const float *row = (const float *)rows_skip(rows, y).data;
        mask32 found = {0};
        for (ptrdiff_t next = 0; next < width; next += LANES_32) {
            __builtin_prefetch((const char *)(row + next) + rows.pitch, 0, 2);
            vf32 x = (vf32)vu8_load_once(row + piece_start(next, LANES_32, width));
            found |= vi32_equal((vi32)x, minus_zero) | (mask32)~vf32_equal(x, x);
        }
        if (mask32_any(found))
            return false;
    }
    return true;
}

#define DEFINE_FOLD(name, dtype, method)                     \
    static void name(const struct fold *fold)                \
    {                                                        \
        fold_rows(*fold, (struct operation){dtype, method}); \
    }

DEFINE_FOLD(max_f32, TD_F32, MAXIMUM)
DEFINE_FOLD(max_i32, TD_I32, MAXIMUM)
DEFINE_FOLD(max_i16, TD_I16, MAXIMUM)
DEFINE_FOLD(max_u16, TD_U16, MAXIMUM)
DEFINE_FOLD(max_i8, TD_I8, MAXIMUM)
DEFINE_FOLD(max_u8, TD_U8, MAXIMUM)
DEFINE_FOLD(ordinary_max_f32, TD_F32, ORDINARY_MAXIMUM)
DEFINE_FOLD(sum_f32, TD_F32, SUM)
DEFINE_FOLD(sum_i32, TD_I32, SUM)
DEFINE_FOLD(sum_i16, TD_I16, SUM)
DEFINE_FOLD(sum_u16, TD_U16, SUM)
DEFINE_FOLD(sum_i8, TD_I8, SUM)
DEFINE_FOLD(sum_u8, TD_U8, SUM)
DEFINE_FOLD(short_sum_u16, TD_U16, SHORT_SUM)
DEFINE_FOLD(short_sum_i8, TD_I8, SHORT_SUM)
DEFINE_FOLD(short_sum_u8, TD_U8, SHORT_SUM)

const struct window_kernels ISA_SYMBOL(window_kernels) = {
    .vector_bytes = VECTOR_BYTES,
    .fold_max = {[TD_F32] = max_f32,
                 [TD_I32] = max_i32,
                 [TD_I16] = max_i16,
                 [TD_U16] = max_u16,
                 [TD_I8] = max_i8,
                 [TD_U8] = max_u8},
    .fold_sum = {[TD_F32] = sum_f32,
                 [TD_I32] = sum_i32,
                 [TD_I16] = sum_i16,
                 [TD_U16] = sum_u16,
                 [TD_I8] = sum_i8,
                 [TD_U8] = sum_u8},
    .fold_short_sum = {[TD_I16] = short_sum_u16,
                       [TD_U16] = short_sum_u16,
                       [TD_I8] = short_sum_i8,
                       [TD_U8] = short_sum_u8},
    .fold_ordinary_max = ORDINARY_MAX_IS_QUICKER ? ordinary_max_f32 : NULL,
    .are_ordinary = are_ordinary,
    .slide = ISA_SYMBOL(window_slide),
    .pick = ISA_SYMBOL(window_pick),
    .divide = ISA_SYMBOL(window_divide),
    .max3x3 = ISA_SYMBOL(window_max3x3),
    .correlate = ISA_SYMBOL(window_correlate),
    .correlate_whole = ISA_SYMBOL(window_correlate_whole),
    .blur = ISA_SYMBOL(window_blur),
};
