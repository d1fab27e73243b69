#pragma once

#include "daemon/exec/evaluate.h"

/* A tile of a pass whose results are the program's stored nodes. */
void evaluate_stored_map(struct evaluation *evaluation, const struct map_program *program,
                         const struct box *box);
