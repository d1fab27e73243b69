/* The methods of the protocol. */
#pragma once

#include "daemon/server/call.h"

/* Answers the message, or queues it if it is a run. May take over its bytes. */
void methods_dispatch(struct connection *connection, struct message *message);

const char *priority_name(enum pool_priority priority);
