/* When each region is written and last read: it makes work in place safe, and scratch reusable. */
#pragma once

#include "daemon/compiler/compiler.h"

/* One for each region of the plan. */
struct lifetime *lifetimes_measure(struct compiler *compiler);

/* One bit for each output that would overwrite an input before its last reading. */
uint64_t lifetimes_premature_outputs(const struct compiler *compiler,
                                     const struct lifetime *lifetimes);

void lifetimes_assign_scratch(struct compiler *compiler, struct lifetime *lifetimes);
