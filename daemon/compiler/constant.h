/* Bare values that have met a dtype. Their elements are filled in afresh for each run. */
#pragma once

#include "daemon/compiler/bare.h"

struct node *build_constant(struct compiler *compiler, const struct bare *bare,
                            enum td_dtype dtype);

const struct bare *constant_bare(const struct node *node);
