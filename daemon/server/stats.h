/* The result of `stats`. */
#pragma once

#include "daemon/server/call.h"

/* Lists only the clients that `viewer` may see. */
void stats_pack(struct reply *reply, const struct connection *viewer);
