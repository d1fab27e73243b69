#pragma once

#include "daemon/compiler/compiler.h"

/* Rewrites `view(a + b) * c` as `(view(a) + view(b)) * c` wherever that repeats no work. */
void sink_views(struct compiler *compiler);
