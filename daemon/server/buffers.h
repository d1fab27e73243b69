/* The shared memory that one connection has attached. */
#pragma once

#include "daemon/compiler/request.h"
#include "daemon/server/reaper.h"

struct buffer {
    uint64_t id;
    char *base;
    int64_t size;
    bool is_writable;
    struct memory_identity identity;

    /* One for the table, and one for each use by a run that has not ended. */
    int references;
    struct reaper *reaper;
    struct charge slot;
    struct charge bytes;
};

struct buffers {
    struct account *account;
    struct reaper *reaper;
    /* In order of id. An id is never used again. */
    struct buffer **table;
    size_t count;
    uint64_t last_id;
};

/* Maps a sealed memfd. Takes over `fd`, whether it succeeds or not. */
struct buffer *buffers_attach(struct buffers *buffers, int fd, struct td_error *error);
struct buffer *buffers_find(const struct buffers *buffers, int64_t id, struct td_error *error);
bool buffers_detach(struct buffers *buffers, int64_t id, struct td_error *error);
void buffers_detach_all(struct buffers *buffers);

struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
