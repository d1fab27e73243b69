/* Reductions over any axes of a tensor that is not empty. The axes stay, with size 1. */
#pragma once

#include "daemon/compiler/functions/reduction.h"

/* A sum of f32, a largest or smallest element, or its row-major index within the axes. */
struct node *build_reduction_over(struct compiler *compiler, enum reduction reduction,
                                  struct node *x, const bool *reduced);

/* As build_exact_sum(). */
struct node *build_exact_sum_over(struct compiler *compiler, struct node *x, const bool *reduced,
                                  int32_t divisor);
