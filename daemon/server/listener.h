/* The listening socket: systemd's if it passes one, else one made here. */
#pragma once

#include "proto/address.h"
#include "proto/error.h"

#include <sys/stat.h>

struct listener {
    int socket;
    /* Given up when descriptors run out, so that a client can still be told so. */
    int spare;
    struct sockaddr_un address;
    /* The file that was made for the socket, if one was. */
    bool owns_file;
    struct stat file;
};

/* Replaces a socket that nothing listens on, and nothing else. */
bool listener_open(struct listener *listener, const char *path, mode_t mode,
                   struct td_error *error);

/* -1, with errno, if there is nobody. A client that must be refused comes with `refusal` set. */
int listener_accept(struct listener *listener, struct td_error *refusal);

void listener_close(struct listener *listener);
