#pragma once

#include "daemon/compiler/compiler.h"

/* Turns the graph below the plan's outputs into tiled passes, and gives every value its place. */
void schedule_passes(struct compiler *compiler);
