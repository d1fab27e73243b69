/* Spares the first clients the cost of paging in the compiler and the kernels. */
#pragma once

#include "daemon/exec/engine.h"

bool warm_up(struct engine *engine, struct td_error *error);
