/* The plans used most recently, within a fixed number and a fixed amount of memory. */
#pragma once

#include "daemon/compiler/plan.h"

struct plan_cache;

struct plan_cache *plan_cache_new(const struct machine *machine);
void plan_cache_free(struct plan_cache *cache);

/*
 * A new reference to a plan for the request, compiled if need be. `values` points at the values of
 * its formulas for this request, until the next call.
 */
struct plan *plan_cache_get(struct plan_cache *cache, const struct request *request,
                            const struct aliasing *aliasing, const double **values,
                            struct td_error *error);
