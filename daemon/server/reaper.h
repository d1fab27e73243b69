/*
 * Lets go of things that are slow to let go of, away from the event loop.
 *
 * The last unmapping of a large buffer takes milliseconds, and closing a descriptor that a client
 * chose can block for as long as the client likes. So each batch gets a thread of its own, which
 * can hold up nothing but the reaper that it came from.
 */
#pragma once

#include "daemon/pool/pool.h"
#include "daemon/server/quota.h"

#include <uv.h>

struct reaper {
    uv_loop_t *loop;
    /* Called on the loop when the reaper has become idle, if set. It may free the reaper. */
    struct pool_callback on_idle;
    struct remains *waiting;
    int batches;
};

/* Takes over `charge`, if it is not NULL, and refunds it when the memory is gone. */
void reaper_unmap(struct reaper *reaper, void *address, size_t size, struct charge *charge);
void reaper_close(struct reaper *reaper, int fd);

/* The peer sees the end at once. Descriptors may be waiting in the socket, so closing may wait. */
void reaper_hang_up(struct reaper *reaper, int socket);

/* Starts on all that was handed over since the last call. */
void reaper_start(struct reaper *reaper);
bool reaper_is_idle(const struct reaper *reaper);
