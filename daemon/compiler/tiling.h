#pragma once

#include "daemon/compiler/compiler.h"

/* Sets the pass's tile and tile count. False if one element needs too much work or workspace. */
bool tiling_choose(struct compiler *compiler, struct pass *pass);
