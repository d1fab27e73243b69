/*
 * What clients may hold, by connection, by user and in total.
 *
 * Accounts form a chain, from a connection to its user to the daemon. Every resource embeds the
 * charge that it made, and its destructor refunds it, so the books cannot drift from the facts.
 */
#pragma once

#include "proto/error.h"

#include <stdint.h>

enum quota {
    QUOTA_CONNECTIONS,
    QUOTA_BUFFERS,
    QUOTA_MAPPED_BYTES,
    QUOTA_SCRATCH_BYTES,
    QUOTA_REQUEST_BYTES,
    QUOTA_DESCRIPTORS,
    QUOTA_QUEUED_REQUESTS,
    QUOTA_REPLY_BYTES,
};

enum scope {
    SCOPE_CONNECTION,
    SCOPE_USER,
    SCOPE_TOTAL,
};

enum {
    QUOTA_COUNT = QUOTA_REPLY_BYTES + 1,
    SCOPE_COUNT = SCOPE_TOTAL + 1,
    /* The two sizes of a message, and every quota but a connection's connections. */
    SETTABLE_LIMIT_COUNT = 2 + QUOTA_COUNT * SCOPE_COUNT - 1,
    /* Of a client's name, and of a tensor's. */
    MAX_NAME_BYTES = 64,
};

/* Every limit that can be set. Zero means not set yet. */
struct limits {
    uint64_t message_bytes;
    uint64_t list_elements;
    uint64_t quotas[QUOTA_COUNT][SCOPE_COUNT];
};

struct named_limit {
    char name[32];
    uint64_t *value;
    uint64_t highest;
};

struct named_limit limits_entry(struct limits *limits, int index);

/* Sets what is not set yet, to suit this many bytes of memory and this many open files. */
void limits_complete(struct limits *limits, uint64_t memory, uint64_t files);

const char *quota_name(enum quota quota);

struct account {
    struct account *parent;
    const struct limits *limits;
    enum scope scope;
    uint64_t used[QUOTA_COUNT];
};

/* A zeroed charge holds nothing. */
struct charge {
    struct account *account;
    enum quota quota;
    uint64_t amount;
};

struct account account_under(struct account *parent);

/* If there is no room and `error` is not NULL, it names the limit. */
bool account_has_room(const struct account *account, enum quota quota, uint64_t amount,
                      struct td_error *error);

/* Adds to the charge if there is room. */
bool charge_take(struct charge *charge, struct account *account, enum quota quota, uint64_t amount,
                 struct td_error *error);

/* Adds to the charge regardless: for something small, or already checked. */
void charge_force(struct charge *charge, struct account *account, enum quota quota,
                  uint64_t amount);

void charge_refund(struct charge *charge);
