/* The one table that each build of the kernels exports. */
#include "kernels/copy/copy.h"
#include "kernels/kernels.h"
#include "kernels/map/stage.h"

extern const struct window_kernels ISA_SYMBOL(window_kernels);
extern const struct image_kernels ISA_SYMBOL(image_kernels);
extern const struct reduce_kernels ISA_SYMBOL(reduce_kernels);

static void fence(void)
{
    streaming_fence();
}

const struct kernels ISA_SYMBOL(kernels) = {
    .name = ISA_NAME,
    .copy = ISA_SYMBOL(copy_view),
    .stream = ISA_SYMBOL(stream_view),
    .merge = ISA_SYMBOL(merge_channels),
    .fence = fence,
    .map = &ISA_SYMBOL(map_kernels),
    .window = &ISA_SYMBOL(window_kernels),
    .image = &ISA_SYMBOL(image_kernels),
    .reduce = &ISA_SYMBOL(reduce_kernels),
};
