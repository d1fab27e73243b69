#include "daemon/server/users.h"

#include <stdlib.h>

struct user *users_get(struct users *users, uid_t uid, struct account *total, struct pool *pool)
{
    struct user *user;
    LIST_FOREACH (user, users, link) {
        if (user->uid == uid) {
            user->is_stale = false;
            return user;
        }
    }
    user = malloc(sizeof *user);
    struct pool_user *share = user ? pool_user_new(pool) : NULL;
    if (!share) {
        free(user);
        return NULL;
    }
    *user = (struct user){.uid = uid, .account = account_under(total), .share = share};
    LIST_INSERT_HEAD(users, user, link);
    return user;
}

void users_age(struct users *users)
{
    struct user *next;
    for (struct user *user = LIST_FIRST(users); user; user = next) {
        next = LIST_NEXT(user, link);
        if (user->is_stale) {
            LIST_REMOVE(user, link);
            pool_user_free(user->share);
            free(user);
        } else {
            user->is_stale = user->account.used[QUOTA_CONNECTIONS] == 0;
        }
    }
}

bool peer_is_in_group(int socket, const struct ucred *peer, gid_t group)
{
    if (peer->gid == group)
        return true;
    /* Given no room, the kernel says how much it needs. */
    socklen_t size = 0;
    getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    gid_t *groups = size > 0 ? malloc(size) : NULL;
    bool is_member = false;
    if (groups && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0) {
        for (size_t index = 0; index < size / sizeof *groups; index++)
            is_member |= groups[index] == group;
    }
    free(groups);
    return is_member;
}
