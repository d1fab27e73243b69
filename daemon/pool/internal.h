/*
 * What the pool's two halves share: client.c tracks jobs, and team.c runs them.
 *
 * One lock guards all of it. A thread takes it once a slice, and makes no system call while it
 * holds it.
 */
#pragma once

#include "daemon/pool/fair.h"
#include "daemon/pool/meter.h"
#include "daemon/pool/placement.h"
#include "daemon/pool/pool.h"
#include "daemon/pool/tiles.h"
#include "daemon/pool/vigil.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    /* How much more a priority gets than the one below it, when both want everything. */
    PRIORITY_STEP = 16,
};

struct pool_thread {
    int index;
    void *workspace;
    struct meter meter;
    struct placement placement;
    /* Not a condition variable: signalling one can wait for a waiter that is descheduled. */
    sem_t wake;
    struct pool_thread *next_asleep;
    /* Until then, another process is taken to be busy on its core. */
    int64_t crowded_end;
    /* When its slice of tiles began, or 0; and what pool_is_stuck() last saw there. */
    int64_t busy_since;
    int64_t seen_busy_since;
};

struct pool {
    pthread_mutex_t lock;
    /* The tree is: root, urgent or ordinary, user, priority, client. */
    struct fair_node root;
    struct fair_node urgent;
    struct fair_node ordinary;
    /* About how long the unclaimed tiles would take one thread. */
    int64_t backlog;
    int jobs;
    int64_t processor_time;
    /* Changes whenever a pass or a job ends or begins, for threads that wait without the lock. */
    atomic_uint news;

    struct pool_callback wake_loop;
    struct vigil vigil;
    bool loop_is_asleep;
    bool is_ending;
    struct pool_thread *asleep;
    int asleep_count;

    size_t workspace_bytes;
    int threads_wanted;
    int thread_count;
    int core_count;
    struct pool_thread threads[];
};

struct pool_client {
    /* First, so that a leaf of the tree is its client. */
    struct fair_node node;
    struct pool *pool;
    struct pool_user *user;
    struct pool_callback serve;
    bool wants_service;
    bool was_just_served;
    int64_t processor_time;

    struct pool_job *job;
    atomic_bool is_done;
    int pass;
    int threads_inside;
    /* How long one tile took in its latest slice, and its part of the pool's backlog. */
    int64_t tile_time;
    int64_t backlog;
    struct tiles tiles;
    _Atomic uint64_t lanes[];
};

/* These need the lock. */

/* Moves the job on if its pass has ended, and tells the tree what the client now needs. */
void client_settle(struct pool_client *client, int64_t now);
void client_charge(struct pool_client *client, int64_t nanoseconds);
/* A guess at how long the next tile will take. */
int64_t client_tile_time(const struct pool_client *client);
