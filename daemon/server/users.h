/* The users behind the connections, as the kernel names them. */
#pragma once

#include "daemon/pool/pool.h"
#include "daemon/server/quota.h"

#include <sys/queue.h>
#include <sys/socket.h>

struct user {
    LIST_ENTRY(user) link;
    uid_t uid;
    struct account account;
    struct pool_user *share;
    /* It had no connection at the last users_age(), and has had none since. */
    bool is_stale;
};

LIST_HEAD(users, user);

/* Finds or adds the user. NULL without memory. */
struct user *users_get(struct users *users, uid_t uid, struct account *total, struct pool *pool);

/*
 * Forgets those who have had no connection since the previous call. Not sooner, so that nobody
 * sheds the time that they have used by reconnecting.
 */
void users_age(struct users *users);

/* Whether the peer was in the group when it connected, by its primary group or any other. */
bool peer_is_in_group(int socket, const struct ucred *peer, gid_t group);
