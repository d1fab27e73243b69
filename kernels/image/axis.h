/*
 * The geometry of resizing along one axis, in exact integers.
 *
 * Each result pixel is the mean of an interval of the source. For `area` the intervals tile the
 * source. Linear interpolation is the mean of an interval one source pixel long, centred on the
 * sample. So both modes are one formula, and every kernel serves both.
 */
#pragma once

#include <stdint.h>

/* Pixel i covers `length` from `i * advance + offset`, where a source pixel is `unit` long. */
struct image_axis {
    int64_t advance;
    int64_t offset;
    int64_t length;
    int64_t unit;
    int64_t source_size;
    /* The most source pixels that one interval touches. Unless it is clamped, one less at least. */
    int64_t taps;
    /* If not 0, the mode is nearest, and pixel i is the one at i times this. */
    double nearest_scale;
};

/* Neighbouring source pixels and their weights, none of which is 0. */
struct image_taps {
    int64_t first;
    int count;
    /* Of the first pixel, of any between, and of the last. A lone pixel has only a head. */
    double head;
    double body;
    double tail;
};

/* A distance along the source: whole pixels, and a rest that is less than a unit. */
struct image_distance {
    int64_t pixels;
    int64_t rest;
};

/* Goes from one result pixel to the next with no division of integers, which is slow. */
struct image_walk {
    struct image_axis axis;
    int64_t index;
    struct image_distance start;
    struct image_distance step;
};

static inline struct image_walk image_walk_from(const struct image_axis *axis, int64_t index)
{
    /* An interval starts less than one pixel before the source. */
    int64_t start = index * axis->advance + axis->offset + axis->unit;
    return (struct image_walk){
        .axis = *axis,
        .index = index,
        .start = {start / axis->unit - 1, start % axis->unit},
        .step = {axis->advance / axis->unit, axis->advance % axis->unit},
    };
}

static inline void image_walk_on(struct image_walk *walk)
{
    walk->index++;
    if (walk->axis.nearest_scale != 0)
        return;
    int64_t rest = walk->start.rest + walk->step.rest;
    int64_t carry = rest >= walk->axis.unit;
    walk->start.pixels += walk->step.pixels + carry;
    walk->start.rest = rest - (walk->axis.unit & -carry);
}

static inline struct image_taps image_walk_taps(const struct image_walk *walk)
{
    const struct image_axis *axis = &walk->axis;
    int64_t last = axis->source_size - 1;
    struct image_taps taps = {.count = 1, .head = 1};
    if (axis->nearest_scale != 0) {
        int64_t nearest = (int64_t)((double)walk->index * axis->nearest_scale);
        taps.first = nearest < last ? nearest : last;
        return taps;
    }

    if (walk->start.pixels < 0)
        return taps;
    taps.first = walk->start.pixels;
    int64_t head = axis->unit - walk->start.rest;
    int64_t rest = axis->length - head;
    if (taps.first == last || rest <= 0)
        return taps;

    double length = (double)axis->length;
    taps.count = 2;
    if (rest > axis->unit) {
        int64_t between = (rest - 1) / axis->unit;
        taps.count += (int)between;
        taps.body = (double)axis->unit / length;
        rest -= between * axis->unit;
    }
    taps.head = (double)head / length;
    taps.tail = (double)rest / length;
    return taps;
}

static inline struct image_taps image_axis_taps(const struct image_axis *axis, int64_t i)
{
    struct image_walk walk = image_walk_from(axis, i);
    return image_walk_taps(&walk);
}

static inline double image_taps_weight(const struct image_taps *taps, int64_t tap)
{
    if (tap == 0)
        return taps->head;
    if (tap >= taps->count)
        return 0;
    return tap == taps->count - 1 ? taps->tail : taps->body;
}

/* The most source pixels that `count` neighbours can span, wherever they start. */
static inline int64_t image_axis_reach(const struct image_axis *axis, int64_t count)
{
    /* One more for the rounding of nearest's index. */
    int64_t between = count > 1 ? (count - 1) * axis->advance / axis->unit + 1 : 0;
    int64_t reach = between + axis->taps;
    return reach < axis->source_size ? reach : axis->source_size;
}
