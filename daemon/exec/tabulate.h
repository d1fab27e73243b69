/* Dear programs of one u8 stream: run them on the 256 possible values, and look the row up. */
#pragma once

#include "daemon/exec/runner.h"

/* Runs the current row that way. False if the row is not of that kind, or too short to gain. */
bool tabulate_row(const struct runner *runner, const struct kernels *kernels, size_t count);
