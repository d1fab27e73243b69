/* Requests, from before they are sent until their result is collected. */
#pragma once

#include "client/staging.h"

#include <sys/queue.h>

enum td_job_state {
    TD_JOB_FREE,
    TD_JOB_COMPOSING,
    TD_JOB_SENT,
    TD_JOB_FINISHED,
};

struct td_timing {
    uint64_t queue_ns;
    uint64_t compute_ns;
};

struct td_job {
    TAILQ_ENTRY(td_job) link;
    enum td_job_state state;
    uint32_t slot;
    /* How often the slot has been used, which tells a stale tensord_job from the present one. */
    uint32_t generation;

    bool is_run;
    /* Whether the app holds a tensord_job for it. */
    bool is_submitted;
    /* To be sent with the request, or -1. Borrowed. */
    int descriptor;
    struct td_stage stage;

    tensord_status status;
    char *message;
    struct td_timing timing;
};

TAILQ_HEAD(td_job_list, td_job);

struct td_jobs {
    struct td_job **slots;
    uint32_t slot_count;
    uint32_t slot_capacity;
    struct td_job_list free;
    struct td_job_list sent;
    /* Submitted jobs only. */
    struct td_job_list finished;

    /*
     * Once the app has asked for a descriptor: an epoll set of the socket and an eventfd. The
     * socket alone would change on reconnecting, and would not show replies that another call has
     * already read; the eventfd is readable while `finished` holds one.
     */
    int poll_set;
    int doorbell;
};

void td_jobs_init(struct td_jobs *jobs);
void td_jobs_destroy(struct td_jobs *jobs);
bool td_jobs_watch(struct td_jobs *jobs, int fd);
void td_jobs_unwatch(struct td_jobs *jobs, int fd);

struct td_job *td_job_new(struct td_jobs *jobs);
void td_job_free(struct td_jobs *jobs, struct td_job *job);

/* Never 0, so that it cannot be taken for the id of an error about the connection itself. */
static inline uint32_t td_job_wire_id(const struct td_job *job)
{
    return job->slot + 1;
}

struct td_job *td_job_in_flight(const struct td_jobs *jobs, uint64_t wire_id);

void td_job_mark_sent(struct td_jobs *jobs, struct td_job *job);
void td_job_succeed(struct td_jobs *jobs, struct td_job *job);
void td_job_fail(struct td_jobs *jobs, struct td_job *job, tensord_status status,
                 struct td_text message);

/* Hands a job to the app. */
tensord_job td_job_publish(struct td_job *job);

/* Waits for a job, reports its result on the handle, and frees it. */
tensord_status td_job_collect(tensord *td, struct td_job *job);
