/* The one table that each build of the kernels exports. */
#include "kernels/copy.h"
#include "kernels/kernels.h"
#include "kernels/map/stage.h"

extern const struct window_kernels ISA_SYMBOL(window_kernels) __attribute__((weak));
extern const struct image_kernels ISA_SYMBOL(image_kernels) __attribute__((weak));
extern const struct reduce_kernels ISA_SYMBOL(reduce_kernels) __attribute__((weak));

const struct kernels ISA_SYMBOL(kernels) = {
    .name = ISA_NAME,
    .copy = ISA_SYMBOL(copy_view),
    .map = &ISA_SYMBOL(map_kernels),
    .window = &ISA_SYMBOL(window_kernels),
    .image = &ISA_SYMBOL(image_kernels),
    .reduce = &ISA_SYMBOL(reduce_kernels),
};
