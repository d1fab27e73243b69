/* Maxima and sums of a few shifted copies of an array: one axis of any pool. */
#include "kernels/window/parts.h"

/* Known at compile time in every loop. */
struct operation {
    enum td_dtype source;
    bool sum;
};

enum {
    /* Independent vectors that share one walk over the taps. */
    GROUP = 4,
};

SIMD_INLINE ptrdiff_t result_size(struct operation operation)
{
    return operation.sum ? 4 : element_size(operation.source);
}

SIMD_INLINE vu8 neutral(struct operation operation)
{
    if (operation.sum)
        return (vu8)vf32_splat(-0.0f);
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
    if (!operation.sum || operation.source == TD_F32)
        return vu8_load(from);
    return (vu8)vf32_from_i32(load_lanes(from, operation.source));
}

SIMD_INLINE vu8 combine(vu8 a, vu8 b, struct operation operation)
{
    if (operation.sum)
        return (vu8)vf32_add((vf32)a, (vf32)b);
    return extreme_elements(a, b, operation.source, true);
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

    vu8 v[GROUP];
    ptrdiff_t at = 0;
    for (; at + (GROUP - 1) * lanes < last_at; at += GROUP * lanes) {
        fold_vectors(fold, at, GROUP, v, operation);
        UNROLLED
        for (int i = 0; i < GROUP; i++)
            vu8_store(to + at * size + i * VECTOR_BYTES, v[i]);
    }
    for (; at < last_at; at += lanes) {
        fold_vectors(fold, at, 1, v, operation);
        vu8_store(to + at * size, v[0]);
    }
    vu8_store(to + last_at * size, last);
}

SIMD_INLINE void fold_short_row(const struct fold *fold, struct operation operation)
{
    size_t source_bytes = (size_t)(fold->band.width * element_size(operation.source));
    size_t result_bytes = (size_t)(fold->band.width * result_size(operation));
    vu8 v = neutral(operation);
    if (fold->accumulate)
        v = vu8_load_partial(fold->band.to.data, result_bytes);
    for (int tap = 0; tap < fold->taps; tap++) {
        vu8 raw = vu8_load_partial(fold->band.from.data + tap * fold->tap_pitch, source_bytes);
        v = combine(v, load_tap((const char *)&raw, operation), operation);
    }
    vu8_store_partial(fold->band.to.data, v, result_bytes);
}

SIMD_INLINE void fold_rows(struct fold fold, struct operation operation)
{
    struct window_band *band = &fold.band;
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

#define DEFINE_FOLDS(name, dtype)                                  \
    static void max_##name(const struct fold *fold)                \
    {                                                              \
        fold_rows(*fold, (struct operation){dtype, .sum = false}); \
    }                                                              \
    static void sum_##name(const struct fold *fold)                \
    {                                                              \
        fold_rows(*fold, (struct operation){dtype, .sum = true});  \
    }

DEFINE_FOLDS(f32, TD_F32)
DEFINE_FOLDS(i32, TD_I32)
DEFINE_FOLDS(i16, TD_I16)
DEFINE_FOLDS(u16, TD_U16)
DEFINE_FOLDS(i8, TD_I8)
DEFINE_FOLDS(u8, TD_U8)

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
    .pick = ISA_SYMBOL(window_pick),
    .divide = ISA_SYMBOL(window_divide),
    .max3x3 = ISA_SYMBOL(window_max3x3),
    .correlate = ISA_SYMBOL(window_correlate),
    .correlate_whole = ISA_SYMBOL(window_correlate_whole),
};
