#include "daemon/server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/eventfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static bool adopt(struct listener *listener, int count, struct td_error *error)
{
    if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, NULL, 0) <= 0) {
        return td_fail(error, TD_BAD_REQUEST,
                       "systemd must pass exactly one listening Unix stream socket");
    }
    listener->socket = SD_LISTEN_FDS_START;
    getsockname(listener->socket, (struct sockaddr *)&listener->address,
                &(socklen_t){sizeof listener->address - 1});
    return true;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool remove_stale_socket(const struct sockaddr_un *address, struct td_error *error)
{
    const char *path = address->sun_path;
    struct stat file;
    if (lstat(path, &file) != 0)
        return true;
    if (!S_ISSOCK(file.st_mode))
        return td_fail(error, TD_BAD_REQUEST, "%s exists, and is not a socket", path);

    int probe = new_socket();
    int result = connect(probe, (const struct sockaddr *)address, sizeof *address) ? errno : 0;
    close(probe);
    if (result == 0 || result == EAGAIN)
        return td_fail(error, TD_BAD_REQUEST, "another daemon is already listening on %s", path);
    if (result != ECONNREFUSED || unlink(path) != 0) {
        return td_fail(error, TD_BAD_REQUEST, "cannot replace %s: %s", path,
                       strerror(result != ECONNREFUSED ? result : errno));
    }
    return true;
}

static bool create(struct listener *listener, const char *path, mode_t mode, struct td_error *error)
{
    struct sockaddr_un *address = &listener->address;
    if (!td_socket_address(path, address)) {
        return td_fail(error, TD_BAD_REQUEST, "the socket's path must have 1 to %zu bytes: '%s'",
                       sizeof address->sun_path - 1, path);
    }
    /* The default folder is in /run, which starts empty. */
    struct sockaddr_un copy = *address;
    const char *folder = dirname(copy.sun_path);
    if (access(folder, F_OK) != 0 && mkdir(folder, 0755) != 0)
        return td_fail(error, TD_BAD_REQUEST, "cannot create %s: %s", folder, strerror(errno));
    if (!remove_stale_socket(address, error))
        return false;

    /* By the umask, because a chmod() afterwards would leave a moment with the wrong mode. */
    listener->socket = new_socket();
    mode_t old_mask = umask(~mode & 0777);
    bool is_listening = listener->socket >= 0 &&
                        bind(listener->socket, (struct sockaddr *)address, sizeof *address) == 0 &&
                        listen(listener->socket, SOMAXCONN) == 0;
    umask(old_mask);
    if (!is_listening)
        return td_fail(error, TD_BAD_REQUEST, "cannot listen on %s: %s", path, strerror(errno));
    listener->owns_file = lstat(path, &listener->file) == 0;
    return true;
}

static void hold_spare(struct listener *listener)
{
    if (listener->spare < 0)
        listener->spare = eventfd(0, EFD_CLOEXEC);
}

bool listener_open(struct listener *listener, const char *path, mode_t mode, struct td_error *error)
{
    *listener = (struct listener){.socket = -1, .spare = -1};
    int passed = sd_listen_fds(1);
    if (passed != 0 ? !adopt(listener, passed, error) : !create(listener, path, mode, error))
        return false;
    hold_spare(listener);
    return true;
}

static int accept_one(const struct listener *listener)
{
    return accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

int listener_accept(struct listener *listener, struct td_error *refusal)
{
    hold_spare(listener);
    int client = accept_one(listener);
    if (client >= 0 || (errno != EMFILE && errno != ENFILE) || listener->spare < 0)
        return client;
    close(listener->spare);
    listener->spare = -1;
    td_error_set(refusal, TD_LIMIT, "the daemon is out of file descriptors");
    return accept_one(listener);
}

void listener_close(struct listener *listener)
{
    /* The path may have passed to another daemon since. */
    struct stat file;
    if (listener->owns_file && lstat(listener->address.sun_path, &file) == 0 &&
        file.st_dev == listener->file.st_dev && file.st_ino == listener->file.st_ino)
        unlink(listener->address.sun_path);
    close(listener->socket);
    close(listener->spare);
}
