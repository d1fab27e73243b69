/*
 * The daemon's one OpenMP team, and the scheduler that shares it out.
 *
 * The team enters a single parallel region and meets no barrier until the daemon ends. Thread 0
 * owns the event loop and calls pool_turn() between polls; the others only run tiles. Every thread
 * works in short slices, each for the client that has had least (fair.h). Reading, decoding and
 * replying are slices like any other, which only thread 0 can take, so a client pays for all that
 * it causes, and a flood of requests waits its turn just as a huge job does.
 *
 * Only thread 0 calls the functions here.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pool;
struct pool_user;
struct pool_client;

enum pool_priority {
    POOL_LOW,
    POOL_NORMAL,
    POOL_HIGH,
};

enum {
    POOL_PRIORITY_COUNT = POOL_HIGH + 1,
};

struct pool_callback {
    void (*call)(void *context);
    void *context;
};

/* Passes, one after another, whose tiles run in any order on any threads. */
struct pool_job {
    int pass_count;
    /* The last is not 0. */
    const uint32_t *tile_counts;
    void (*run_tile)(const void *context, int pass, uint32_t tile, void *workspace);
    const void *context;
    /* Another job is ready to follow, so threads had better not go to sleep. */
    bool is_followed;

    /* Valid once the job is done. */
    int64_t started_at;
    int64_t ended_at;
};

/* Any thread calls `wake_loop` when thread 0 must leave its poll and take a turn. */
struct pool *pool_new(int threads, size_t workspace_bytes, struct pool_callback wake_loop);
void pool_free(struct pool *pool);

/* Starts the team, calls `loop` on this thread, and ends the team when it returns. */
void pool_run(struct pool *pool, struct pool_callback loop);

enum pool_outlook {
    /* Only then may the next poll block. */
    POOL_IDLE,
    POOL_EXPECTANT,
    POOL_BUSY,
};

/* Works for about one slice, and says whether more is waiting, or likely to come at once. */
enum pool_outlook pool_turn(struct pool *pool);

/* OpenMP may grant fewer than were asked for. */
int pool_threads(const struct pool *pool);

int64_t pool_processor_time(struct pool *pool);

/* Whether a thread has been in one slice ever since the previous call. */
bool pool_is_stuck(struct pool *pool);

/* Gives the workspaces' pages back to the kernel, unless a job is under way. */
void pool_trim(struct pool *pool);

struct pool_user *pool_user_new(struct pool *pool);
void pool_user_free(struct pool_user *user);

/* `serve` is called on thread 0, in the client's turn, and must not free the client. */
struct pool_client *pool_client_new(struct pool_user *user, struct pool_callback serve);
/* The client must have no job under way. */
void pool_client_free(struct pool_client *client);

/* Orders the clients of one user. An urgent client goes ahead of other users as well. */
void pool_set_priority(struct pool_client *client, enum pool_priority priority, bool is_urgent);

int64_t pool_client_processor_time(struct pool_client *client);

/* Asks for one call of the client's `serve`. */
void pool_request_service(struct pool_client *client);

/* A client has one job at a time, and is served when it is done. */
void pool_submit(struct pool_client *client, struct pool_job *job);
bool pool_is_done(const struct pool_client *client);

/* The job will be done when the tiles already claimed have ended. False if it was done before. */
bool pool_stop(struct pool_client *client);
