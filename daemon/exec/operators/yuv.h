/* Finds a colour conversion's samples, for its evaluator and for a resize that looks through it. */
#pragma once

#include "daemon/compiler/functions/yuv.h"
#include "daemon/exec/evaluate.h"

/* The samples of a rectangle, widened to whole pairs of pixels. */
struct yuv_strip {
    struct yuv_row first;
    ptrdiff_t luma_pitch;
    ptrdiff_t chroma_pitch;
    /* Whether its first row is the second of two that share chroma. */
    bool starts_odd;
};

/* The rectangle is the first two axes of `box`. As evaluate_fetch(), it may take workspace. */
struct yuv_strip yuv_fetch(struct evaluation *evaluation, const struct node *node,
                           const struct box *box);

static inline struct yuv_row yuv_strip_row(const struct yuv_strip *strip, ptrdiff_t row)
{
    struct yuv_row samples = strip->first;
    ptrdiff_t chroma_row = samples.packing == YUV_YUYV ? row : (row + strip->starts_odd) / 2;
    samples.y += row * strip->luma_pitch;
    samples.u += chroma_row * strip->chroma_pitch;
    samples.v += chroma_row * strip->chroma_pitch;
    return samples;
}
