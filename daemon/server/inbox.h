/*
 * Turns a connection's bytes into messages.
 *
 * It reads only when it holds no whole message, and little more than the message needs, so a client
 * that is not being served backs up into its own socket. An idle inbox holds no memory. A message
 * that is refused before it is whole is thrown away as it comes, and the connection carries on.
 */
#pragma once

#include "daemon/server/descriptors.h"
#include "proto/frame.h"

struct message {
    /* NULL if the message was refused; then only the envelope's flags and id are valid. */
    char *bytes;
    size_t length;
    struct td_envelope envelope;
    /* Where it is in the stream. */
    uint64_t start;
    uint64_t end;
};

struct inbox {
    struct account *account;
    struct descriptors *descriptors;
    /* [first, last) is unread. It starts with the current message, less `skipped` bytes. */
    char *bytes;
    size_t first;
    size_t last;
    size_t capacity;
    struct charge charge;
    uint64_t received;

    struct td_frame frame;
    struct td_envelope envelope;
    uint64_t skipped;
    /* Why the current message is refused, if it is. */
    struct td_error refusal;
};

enum inbox_state {
    INBOX_EMPTY,
    INBOX_PARTIAL,
    /* `envelope` describes the message. */
    INBOX_WHOLE,
    /* Nothing more can be read: `refusal` says why. */
    INBOX_BROKEN,
};

enum inbox_read {
    READ_SOME,
    READ_NOTHING,
    READ_END,
    READ_FAILED,
};

enum inbox_state inbox_scan(struct inbox *inbox);

/* Whether the whole message is a request for some method other than `run`. */
bool inbox_holds_call(const struct inbox *inbox);

/* Whether the quota lets the next read keep the message. If not, that read refuses it. */
bool inbox_has_room(const struct inbox *inbox);

/* Needs an empty or partial inbox. */
enum inbox_read inbox_read(struct inbox *inbox, int socket);

/* Needs a whole message. The caller frees its bytes. False if it is refused. */
bool inbox_take(struct inbox *inbox, struct message *message, struct td_error *error);

void inbox_clear(struct inbox *inbox);
