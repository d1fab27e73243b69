/* One request, on its way through a method. */
#pragma once

#include "daemon/server/inbox.h"
#include "daemon/server/reply.h"

struct connection;

struct call {
    struct connection *connection;
    struct message *message;
    /* As many as the method takes. */
    msgpack_object_array params;
    /* Ready for the result. NULL for `run`, which answers later. */
    struct reply *reply;
};
