/* Where the daemon listens. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* `path` if it is not NULL, else $TENSORD_SOCKET, else the system's socket. */
const char *td_socket_path(const char *path);

/* False if the path is empty or too long for a Unix socket. */
bool td_socket_address(const char *path, struct sockaddr_un *address);
