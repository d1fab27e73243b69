/* The replies that a connection's socket has not taken yet. */
#pragma once

#include "daemon/server/reply.h"

enum {
    /* What the smallest reply is charged, which is about what it occupies. */
    OUTBOX_LEAST_CHARGE = 512,
};

struct outbox {
    struct account *account;
    STAILQ_HEAD(, reply) replies;
    /* Of the first reply. */
    size_t sent;
};

enum outbox_write {
    WRITE_ALL,
    /* The socket may have room for more. */
    WRITE_SOME,
    WRITE_BLOCKED,
    WRITE_FAILED,
};

void outbox_init(struct outbox *outbox, struct account *account);
bool outbox_is_empty(const struct outbox *outbox);

/* Whether the client must read some replies before it is given `bytes` more. */
bool outbox_is_full(const struct outbox *outbox, uint64_t bytes);

/* Whether a reply of this size is allowed at all. A small one always is. */
bool outbox_allows(const struct outbox *outbox, uint64_t bytes, struct td_error *error);

/* Takes over the reply. */
void outbox_add(struct outbox *outbox, struct reply *reply);

/* Makes one system call at most. */
enum outbox_write outbox_write(struct outbox *outbox, int socket);

void outbox_clear(struct outbox *outbox);
