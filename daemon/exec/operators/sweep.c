/*
 * A short window is folded tap by tap. A long one is first folded in fours, which leaves a window a
 * quarter as long over the partial results, and so on; the taps that a level leaves over go
 * straight into the result. That costs the logarithm of the length, and makes a sum a balanced tree
 * whose shape follows from the length alone.
 */
#include "daemon/exec/operators/sweep.h"

#include "daemon/compiler/functions/pool.h"
#include "daemon/exec/operators/window.h"

/* Rows to be folded, and the windows over them. Taps are `spacing` rows apart. */
struct level {
    fold_kernel *fold;
    struct rows from;
    struct window_axis axis;
    ptrdiff_t spacing;
};

/* Folds `count` windows from `first`, all cut alike by the input's ends. */
static void fold_alike(const struct level *level, struct fold fold, ptrdiff_t first,
                       ptrdiff_t count)
{
    const struct window_axis *axis = &level->axis;
    ptrdiff_t start = first * axis->stride - axis->before;
    ptrdiff_t first_row = clamped(start, 0, axis->inputs);
    ptrdiff_t end_row = clamped(start + axis->size, 0, axis->inputs);
    fold.taps = (int)(end_row - first_row);
    fold.tap_pitch = level->spacing * level->from.pitch;
    fold.band.to = rows_skip(fold.band.to, first);
    fold.band.from.data = rows_skip(level->from, fold.taps > 0 ? first_row : 0).data;
    fold.band.from.pitch = axis->stride * level->from.pitch;
    fold.band.row_count = count;
    level->fold(&fold);
}

/* Padding changes no result, so a window that reaches into it just has fewer taps. */
static void fold_level(const struct level *level, struct rows to, ptrdiff_t width, bool accumulate)
{
    const struct window_axis *axis = &level->axis;
    struct fold fold = {.band = {.to = to, .width = width}, .accumulate = accumulate};
    ptrdiff_t last_start = axis->inputs - axis->size + axis->before;
    ptrdiff_t whole_end = last_start < 0 ? 0 : lesser(last_start / axis->stride + 1, axis->outputs);
    for (ptrdiff_t i = 0; i < axis->outputs;) {
        bool is_whole = i * axis->stride >= axis->before && i < whole_end;
        ptrdiff_t count = is_whole ? whole_end - i : 1;
        fold_alike(level, fold, i, count);
        i += count;
    }
}

/* A window on its own needs only every fourth partial result, if `packed` asks for that. */
static void fold_by_levels(const struct sweep *sweep, bool packed)
{
    struct level level = {sweep->fold_source, sweep->from, sweep->axis, .spacing = 1};
    struct rows partials = {sweep->level, sweep->row_bytes};
    bool started = false;
    while (level.axis.size > POOL_DIRECT_TAPS) {
        ptrdiff_t groups = level.axis.size / POOL_RADIX;
        struct level left_over = level;
        left_over.axis.size %= POOL_RADIX;
        left_over.axis.before -= groups * POOL_RADIX * level.spacing;
        if (left_over.axis.size > 0) {
            fold_level(&left_over, sweep->to, sweep->width, started);
            started = true;
        }

        struct level fours = level;
        level.spacing *= packed ? 1 : POOL_RADIX;
        fours.axis.size = POOL_RADIX;
        fours.axis.stride = packed ? POOL_RADIX : 1;
        fours.axis.outputs =
            (level.axis.outputs - 1) * level.axis.stride + (groups - 1) * level.spacing + 1;
        fold_level(&fours, partials, sweep->width, false);

        level.fold = sweep->fold_partial;
        level.from = partials;
        level.axis.size = groups;
        level.axis.before = 0;
        level.axis.inputs = fours.axis.outputs;
    }
    fold_level(&level, sweep->to, sweep->width, started);
}

void sweep_windows(const struct sweep *sweep)
{
    const struct window_axis *axis = &sweep->axis;
    bool share_little = axis->outputs == 1 || axis->stride >= axis->size / POOL_RADIX;
    bool fills_vectors = sweep->row_bytes >= 16;
    if (axis->size <= POOL_DIRECT_TAPS || !share_little || !fills_vectors) {
        fold_by_levels(sweep, false);
        return;
    }
    for (ptrdiff_t i = 0; i < axis->outputs; i++) {
        struct sweep one = *sweep;
        one.to = rows_skip(sweep->to, i);
        one.axis = window_axis_part(*axis, i, 1);
        fold_by_levels(&one, true);
    }
}
