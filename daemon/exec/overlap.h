/* Which of a request's tensors share bytes. */
#pragma once

#include "daemon/compiler/plan.h"

/* Fails if an output shares bytes with itself or another. Else says which inputs each may
 * overwrite. */
bool overlap_check(const struct request *request, struct aliasing *aliasing,
                   struct td_error *error);
