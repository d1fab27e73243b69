/* The real daemon on a private socket, for tests and benchmarks. $TENSORD_COMMAND starts it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct private_daemon {
    /* 0 while it is not running. */
    pid_t pid;
    const char *flags;
    char folder[32];
    char socket[48];
};

/*
 * Returns once the daemon answers, or says on stderr why it did not. `flags` holds extra words for
 * its command line, such as "--threads 1", and must outlive it. It dies with the calling thread.
 */
bool private_daemon_start(struct private_daemon *daemon, const char *flags);

/* Sends `signal` and waits for the daemon to end. Returns whether its exit status was 0. */
bool private_daemon_end(struct private_daemon *daemon, int signal);

/* Starts an ended daemon again, on the same socket. */
bool private_daemon_restart(struct private_daemon *daemon);

/* Ends the daemon if it is running, and removes its socket. Returns whether it ended cleanly. */
bool private_daemon_stop(struct private_daemon *daemon);
