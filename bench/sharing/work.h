/* What an app does for each frame, and the ways that it can get it done. */
#pragma once

#include <tensord.h>

enum {
    MOST_INPUTS = 4,
};

struct work {
    const char *program;
    size_t input_count;
    tensord_tensor inputs[MOST_INPUTS];
    tensord_tensor output;
};

struct backend {
    const char *name;
    /* Gives the tensors their memory, and prepares whatever can be prepared. */
    void (*prepare)(struct work *work);
    void (*run)(const struct work *work);
};

/* The daemon, through the client library. */
extern const struct backend shared_backend;
/* The same, with further runs always queued, so that the connection never lacks work. */
extern const struct backend pipelined_backend;
/* The daemon's own kernels and fusion, in this process, on its own OpenMP team. */
extern const struct backend private_backend;
/* No work at all: a round trip to a child process over a Unix socket. */
extern const struct backend echo_backend;
