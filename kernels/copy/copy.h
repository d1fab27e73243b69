#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/simd.h"

void ISA_SYMBOL(copy_view)(const struct view *to, const struct view *from);
void ISA_SYMBOL(stream_view)(const struct view *to, const struct view *from,
                             struct spare_memory spare);
void ISA_SYMBOL(merge_channels)(const struct merge_job *job);
