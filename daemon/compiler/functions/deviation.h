/* Recognises the terms of a variance or a kurtosis, which a kernel can sum as it makes them. */
#pragma once

#include "daemon/compiler/build.h"

/*
 * The first blocks of the sum of `terms`, a reduction's input, if it shows `(x - c) ** 2` or the
 * square of that, with one `c` for each column. Otherwise NULL.
 */
struct node *build_deviation_sums(struct compiler *compiler, const struct node *terms);
