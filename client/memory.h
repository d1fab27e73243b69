/* Memfds that this process and the daemon both map. */
#pragma once

#include "client/tensord.h"

#include <stdbool.h>
#include <sys/queue.h>

struct td_buffer {
    LIST_ENTRY(td_buffer) link;
    char *bytes;
    size_t size;
    /* Kept open, to attach again after the daemon restarts. */
    int memfd;
    bool is_attached;
    uint64_t id;

    /* For staging: how many jobs have a part, and where the next part begins. */
    size_t users;
    size_t used;
};

LIST_HEAD(td_buffers, td_buffer);

/* Works on the present connection. On failure, tensord_error_status() has the cause. */
struct td_buffer *td_buffer_new(tensord *td, struct td_buffers *list, size_t size);
void td_buffer_free(tensord *td, struct td_buffer *buffer);

/* Gives the buffer an id on the present connection, unless it has one. */
tensord_status td_buffer_attach(tensord *td, struct td_buffer *buffer);

struct td_buffer *td_buffers_find(const struct td_buffers *list, const void *address);

/* Notes that the connection, and with it every id, is gone. */
void td_buffers_detach(struct td_buffers *list);
void td_buffers_destroy(struct td_buffers *list);
