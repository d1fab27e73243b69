#pragma once

#include "kernels/simd/simd.h"
#include "kernels/view.h"

void ISA_SYMBOL(copy_view)(const struct view *to, const struct view *from);
