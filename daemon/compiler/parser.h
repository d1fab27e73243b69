#pragma once

#include "daemon/compiler/scope.h"

/* Builds the graph of the whole program, and leaves its names in the scope. */
void parse_program(struct compiler *compiler, struct scope *scope);
