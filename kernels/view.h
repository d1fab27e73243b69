/* Strided elements in memory. */
#pragma once

#include "proto/layout.h"

struct view {
    /* Element [0, 0, ...]. */
    char *data;
    struct td_layout layout;
};

/* The distance in bytes between neighbours along an axis. */
static inline ptrdiff_t view_pitch(const struct view *view, int axis)
{
    return (ptrdiff_t)(view->layout.stride[axis] * td_dtype_size(view->layout.dtype));
}

/* The part of a view from `start` along one axis. */
static inline struct view view_slice(struct view view, int axis, int64_t start, int64_t count)
{
    view.data += start * view_pitch(&view, axis);
    view.layout.shape.size[axis] = count;
    return view;
}

/* The address of the `index`th element, in row-major order, of the first `axes` axes. */
static inline char *view_locate(const struct view *view, int axes, int64_t index)
{
    char *data = view->data;
    uint32_t rest = (uint32_t)index;
    for (int axis = axes - 1; rest > 0; axis--) {
        uint32_t size = (uint32_t)view->layout.shape.size[axis];
        data += (ptrdiff_t)(rest % size) * view_pitch(view, axis);
        rest /= size;
    }
    return data;
}

/* Whether the last `axes` axes are row-major with no gaps. */
static inline bool view_is_packed(const struct view *view, int axes)
{
    const struct td_layout *layout = &view->layout;
    int64_t stride = 1;
    for (int axis = layout->shape.rank - 1; axis >= layout->shape.rank - axes; axis--) {
        if (layout->shape.size[axis] > 1 && layout->stride[axis] != stride)
            return false;
        stride *= layout->shape.size[axis];
    }
    return true;
}
