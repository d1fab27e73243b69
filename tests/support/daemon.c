#include "tests/support/daemon.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RETRY_MICROSECONDS = 2000,
    ATTEMPTS = 60 * 1000000 / RETRY_MICROSECONDS,
};

static bool answers(const char *path)
{
    static const char hello[] = "\x94\x00\x01\xa5hello\x90";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    char reply[4096];
    bool answered = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                    send(fd, hello, sizeof hello - 1, MSG_NOSIGNAL) > 0 &&
                    shutdown(fd, SHUT_WR) == 0 && recv(fd, reply, sizeof reply, 0) > 0;
    /* Once the daemon has closed it, this connection counts against no quota. */
    while (answered && recv(fd, reply, sizeof reply, 0) > 0)
        continue;
    close(fd);
    return answered;
}

static pid_t spawn(const struct private_daemon *daemon)
{
    const char *command = getenv("TENSORD_COMMAND");
    char *line;
    if (!command || asprintf(&line, "exec %s --socket %s %s", command, daemon->socket,
                             daemon->flags ? daemon->flags : "") < 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(127);
    }
    free(line);
    return pid;
}

bool private_daemon_restart(struct private_daemon *daemon)
{
    pid_t pid = spawn(daemon);
    if (pid < 0) {
        fputs("cannot start the daemon: is TENSORD_COMMAND set?\n", stderr);
        return false;
    }
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        daemon->pid = waitpid(pid, NULL, WNOHANG) == 0 ? pid : 0;
        if (!daemon->pid)
            break;
        if (answers(daemon->socket))
            return true;
        usleep(RETRY_MICROSECONDS);
    }
    fputs("the daemon ended, or never answered\n", stderr);
    private_daemon_end(daemon, SIGKILL);
    return false;
}

bool private_daemon_start(struct private_daemon *daemon, const char *flags)
{
    *daemon = (struct private_daemon){.flags = flags, .folder = "/tmp/tensord-XXXXXX"};
    if (!mkdtemp(daemon->folder)) {
        perror(daemon->folder);
        return false;
    }
    snprintf(daemon->socket, sizeof daemon->socket, "%s/socket", daemon->folder);
    if (private_daemon_restart(daemon))
        return true;
    private_daemon_stop(daemon);
    return false;
}

bool private_daemon_end(struct private_daemon *daemon, int signal)
{
    int status = -1;
    /* Thaw it first. Later, SIGCONT could undo the stop with which LeakSanitizer begins. */
    if (daemon->pid > 0 && signal != SIGKILL)
        kill(daemon->pid, SIGCONT);
    if (daemon->pid > 0 && kill(daemon->pid, signal) == 0)
        TEMP_FAILURE_RETRY(waitpid(daemon->pid, &status, 0));
    daemon->pid = 0;
    return status == 0;
}

bool private_daemon_stop(struct private_daemon *daemon)
{
    bool clean = daemon->pid == 0 || private_daemon_end(daemon, SIGTERM);
    unlink(daemon->socket);
    return rmdir(daemon->folder) == 0 && clean;
}
