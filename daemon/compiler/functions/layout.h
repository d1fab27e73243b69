/* The `layout` argument of the functions that work on images. */
#pragma once

#include "daemon/compiler/function.h"

/*
 * The axis of H in an image of this shape, which is the call's first argument; `index` is that of
 * `layout`. W's axis is the next, and for "hwc" one more follows. Above rank 2 the layout must be
 * given if `always_required`, or if the shape looks like interleaved pixels.
 */
int argument_height_axis(struct call *call, int index, const struct td_shape *shape,
                         bool always_required);
