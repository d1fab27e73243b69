/*
 * One reply, as it is packed and until it is sent.
 *
 * Large results are not copied into it: it borrows them from the run's scratch memory, which it
 * then keeps. Packing cannot fail; a reply that ran out of memory says so afterwards.
 */
#pragma once

#include "daemon/server/escape.h"
#include "daemon/server/scratch.h"
#include "proto/frame.h"

#include <msgpack.h>
#include <sys/queue.h>

enum {
    /* Bin data up to this size is copied. */
    REPLY_COPY_BYTES = 4 * 1024,
};

/* Bytes that belong in the reply before its own byte `at`. */
struct loan {
    size_t at;
    const void *data;
    size_t length;
};

struct reply {
    STAILQ_ENTRY(reply) link;
    msgpack_packer packer;
    bool is_out_of_memory;
    /* TD_OK for a result. */
    enum td_code code;
    char *bytes;
    size_t length;
    size_t capacity;
    struct scratch scratch;
    struct charge charge;
    size_t lent_bytes;
    int loan_count;
    struct loan loans[];
};

/* Reserves room for this many bytes of its own and this many loans. NULL without memory. */
struct reply *reply_new(size_t capacity, int loans);
void reply_free(struct reply *reply);

/* Packs everything before the result. */
void reply_begin(struct reply *reply, uint64_t id);

/* A whole reply, with a nil id if the envelope has none. NULL without memory. */
struct reply *reply_new_error(const struct td_envelope *envelope, const struct td_error *error);

void reply_map(struct reply *reply, size_t pairs);
void reply_array(struct reply *reply, size_t elements);
void reply_string(struct reply *reply, const char *string);
void reply_text(struct reply *reply, struct td_text text);
/* For text that may hold a client's bytes, and is no longer than an error's message. */
void reply_escaped(struct reply *reply, struct td_text text, enum escape what);

/* A key of a map, with its value. */
void reply_number_field(struct reply *reply, const char *key, uint64_t number);
void reply_string_field(struct reply *reply, const char *key, const char *string);

/* Past REPLY_COPY_BYTES this takes a loan, and `data` must lie in the reply's scratch memory. */
void reply_bin(struct reply *reply, const void *data, size_t length);
