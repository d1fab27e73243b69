/* Recognises the elementwise programs that have loops of their own. */
#pragma once

#include "daemon/exec/runner.h"

/* NULL unless the program is a load, an operation with no slot, perhaps a relu, and a store. */
const struct binary_loops *find_binary_loops(const struct runner *runner);

/* What runs the linked stages: one loop for them all, or else one that enters them. */
program_loop *find_program_loop(const struct runner *runner);
