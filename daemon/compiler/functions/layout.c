#include "daemon/compiler/functions/layout.h"

enum {
    LAYOUT_CHW,
    LAYOUT_HWC,
};

enum {
    MOST_PIXEL_CHANNELS = 4,
};

static bool looks_interleaved(const struct td_shape *shape)
{
    return shape->size[shape->rank - 1] <= MOST_PIXEL_CHANNELS &&
           shape->size[shape->rank - 2] > MOST_PIXEL_CHANNELS;
}

int argument_height_axis(struct call *call, int index, const struct td_shape *shape,
                         bool always_required)
{
    static const char *const layouts[] = {[LAYOUT_CHW] = "chw", [LAYOUT_HWC] = "hwc", NULL};
    bool interleaved = argument_choice(call, index, layouts, LAYOUT_CHW) == LAYOUT_HWC;
    int image_axes = interleaved ? 3 : 2;
    if (shape->rank < image_axes) {
        argument_fail(call, 0, TD_BAD_SHAPE, "must have the shape %s, not %s",
                      interleaved ? "[..., H, W, C]" : "[..., H, W]", td_shape_format(shape).text);
    }
    if (shape->rank > 2 && !argument_given(call, index) &&
        (always_required || looks_interleaved(shape))) {
        argument_fail(call, index, TD_BAD_PROGRAM,
                      "is required for the shape %s: \"chw\" for [..., H, W], or \"hwc\" for "
                      "[..., H, W, C]",
                      td_shape_format(shape).text);
    }
    return shape->rank - image_axes;
}
