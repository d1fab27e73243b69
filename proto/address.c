#include "proto/address.h"

#include <stdlib.h>
#include <string.h>

const char *td_socket_path(const char *path)
{
    if (path)
        return path;
    const char *from_environment = secure_getenv("TENSORD_SOCKET");
    if (from_environment && *from_environment)
        return from_environment;
    return "/run/tensord/tensord.sock";
}

bool td_socket_address(const char *path, struct sockaddr_un *address)
{
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof address->sun_path)
        return false;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, path, length + 1);
    return true;
}
