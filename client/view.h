/* Strided tensors in this process's memory: copying them, and finding whether they overlap. */
#pragma once

#include "proto/layout.h"

struct td_view {
    /* Element [0, 0, ...]. It need not be aligned. */
    char *data;
    struct td_layout layout;
    struct td_span span;
};

/* To and from row-major order. Neither touches the gaps between the view's elements. */
void td_view_gather(const struct td_view *view, char *dense);
void td_view_scatter(const struct td_view *view, const char *dense);

bool td_view_spans_meet(const struct td_view *a, const struct td_view *b);

enum td_overlap {
    TD_DISJOINT,
    TD_OVERLAPPING,
    TD_OVERLAP_UNKNOWN, /* out of memory */
};

/* Whether two elements share a byte: one of each view, or two of the view if `a` is `b`. */
enum td_overlap td_view_overlap(const struct td_view *a, const struct td_view *b);
