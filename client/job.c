#include "client/job.h"

#include "client/handle.h"
#include "client/transport.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

void td_jobs_init(struct td_jobs *jobs)
{
    *jobs = (struct td_jobs){.poll_set = -1, .doorbell = -1};
    TAILQ_INIT(&jobs->free);
    TAILQ_INIT(&jobs->sent);
    TAILQ_INIT(&jobs->finished);
}

static void close_poll_set(struct td_jobs *jobs)
{
    if (jobs->poll_set >= 0)
        close(jobs->poll_set);
    if (jobs->doorbell >= 0)
        close(jobs->doorbell);
    jobs->poll_set = -1;
    jobs->doorbell = -1;
}

void td_jobs_destroy(struct td_jobs *jobs)
{
    for (uint32_t slot = 0; slot < jobs->slot_count; slot++) {
        td_stage_destroy(&jobs->slots[slot]->stage);
        free(jobs->slots[slot]->message);
        free(jobs->slots[slot]);
    }
    free(jobs->slots);
    close_poll_set(jobs);
}

bool td_jobs_watch(struct td_jobs *jobs, int fd)
{
    struct epoll_event readable = {.events = EPOLLIN};
    return jobs->poll_set < 0 || epoll_ctl(jobs->poll_set, EPOLL_CTL_ADD, fd, &readable) == 0;
}

/* Closing is not enough: a forked child's copy would keep the dead socket in the set. */
void td_jobs_unwatch(struct td_jobs *jobs, int fd)
{
    if (jobs->poll_set >= 0)
        epoll_ctl(jobs->poll_set, EPOLL_CTL_DEL, fd, NULL);
}

static struct td_job *add_slot(struct td_jobs *jobs)
{
    if (jobs->slot_count == jobs->slot_capacity) {
        uint32_t capacity = jobs->slot_capacity * 2 + 8;
        struct td_job **slots = reallocarray(jobs->slots, capacity, sizeof(struct td_job *));
        if (!slots)
            return NULL;
        jobs->slots = slots;
        jobs->slot_capacity = capacity;
    }
    struct td_job *job = calloc(1, sizeof *job);
    if (job) {
        job->slot = jobs->slot_count++;
        jobs->slots[job->slot] = job;
    }
    return job;
}

struct td_job *td_job_new(struct td_jobs *jobs)
{
    struct td_job *job = TAILQ_FIRST(&jobs->free);
    if (job)
        TAILQ_REMOVE(&jobs->free, job, link);
    else
        job = add_slot(jobs);
    if (!job)
        return NULL;
    job->state = TD_JOB_COMPOSING;
    job->generation++;
    job->is_run = false;
    job->is_submitted = false;
    job->descriptor = -1;
    return job;
}

void td_job_free(struct td_jobs *jobs, struct td_job *job)
{
    if (job->is_submitted) {
        TAILQ_REMOVE(&jobs->finished, job, link);
        if (jobs->doorbell >= 0 && TAILQ_EMPTY(&jobs->finished))
            eventfd_read(jobs->doorbell, &(eventfd_t){0});
    }
    td_stage_release(&job->stage);
    free(job->message);
    job->message = NULL;
    job->state = TD_JOB_FREE;
    job->is_submitted = false;
    TAILQ_INSERT_HEAD(&jobs->free, job, link);
}

static struct td_job *job_by_wire_id(const struct td_jobs *jobs, uint64_t wire_id)
{
    return wire_id >= 1 && wire_id <= jobs->slot_count ? jobs->slots[wire_id - 1] : NULL;
}

struct td_job *td_job_in_flight(const struct td_jobs *jobs, uint64_t wire_id)
{
    struct td_job *job = job_by_wire_id(jobs, wire_id);
    return job && job->state == TD_JOB_SENT ? job : NULL;
}

void td_job_mark_sent(struct td_jobs *jobs, struct td_job *job)
{
    job->state = TD_JOB_SENT;
    TAILQ_INSERT_TAIL(&jobs->sent, job, link);
}

static void finish(struct td_jobs *jobs, struct td_job *job, tensord_status status)
{
    td_stage_release(&job->stage);
    job->status = status;
    job->state = TD_JOB_FINISHED;
    TAILQ_REMOVE(&jobs->sent, job, link);
    if (!job->is_submitted)
        return;
    if (jobs->doorbell >= 0 && TAILQ_EMPTY(&jobs->finished))
        eventfd_write(jobs->doorbell, 1);
    TAILQ_INSERT_TAIL(&jobs->finished, job, link);
}

void td_job_succeed(struct td_jobs *jobs, struct td_job *job)
{
    td_stage_deliver(&job->stage);
    finish(jobs, job, TENSORD_OK);
}

void td_job_fail(struct td_jobs *jobs, struct td_job *job, tensord_status status,
                 struct td_text message)
{
    job->message = strndup(message.bytes, message.length);
    finish(jobs, job, status);
}

tensord_job td_job_publish(struct td_job *job)
{
    job->is_submitted = true;
    return (uint64_t)job->generation << 32 | td_job_wire_id(job);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/*
 * Waking a core that has gone idle can take longer than a short job. So an app that makes short
 * requests back to back polls for the reply, and yields its core to whoever wants it meanwhile. An
 * app that pauses between requests, or whose last one was long, goes straight to sleep. So does one
 * that submits: yielding to a busy pool would cost it its turn, and let its queue run dry. A
 * busy thread keeps a yielded core for milliseconds, so an app that finds one stops for a while.
 */
static void await_reply(tensord *td, const struct td_job *job)
{
    const int64_t brisk_ns = 250 * 1000;
    const int64_t crowded_ns = 100 * 1000 * 1000;
    int64_t start = now_ns();
    bool polls =
        !job->is_submitted && start - td->brisk_reply_ns < brisk_ns && start > td->crowded_end_ns;
    while (polls && job->state == TD_JOB_SENT) {
        if (!td_receive(td, 0))
            sched_yield();
        int64_t now = now_ns();
        polls = now - start < brisk_ns;
        if (now - start > 2 * brisk_ns)
            td->crowded_end_ns = now + crowded_ns;
    }
    while (job->state == TD_JOB_SENT)
        td_receive(td, -1);
    int64_t end = now_ns();
    td->brisk_reply_ns = end - start < brisk_ns ? end : 0;
}

tensord_status td_job_collect(tensord *td, struct td_job *job)
{
    await_reply(td, job);
    tensord_status status = job->status;
    if (status != TENSORD_OK)
        td_report(td, status, "%s", job->message ? job->message : tensord_status_name(status));
    else if (job->is_run)
        td->timing = job->timing;
    td_job_free(&td->jobs, job);
    return status;
}

/* NULL, with the failure reported, unless the app may still use `name`. */
static struct td_job *find_submitted(tensord *td, tensord_job name)
{
    if (!td)
        return NULL;
    struct td_job *job = job_by_wire_id(&td->jobs, name & UINT32_MAX);
    if (job && job->is_submitted && job->generation == name >> 32)
        return job;
    td_report(td, TENSORD_BAD_REQUEST,
              "job %" PRIu64 " was not submitted on this handle, or has been waited for", name);
    return NULL;
}

static bool finishes_within(tensord *td, const struct td_job *job, int timeout_ms)
{
    const int64_t ns_per_ms = 1000000;
    int64_t deadline = now_ns() + timeout_ms * ns_per_ms;
    while (job->state == TD_JOB_SENT) {
        int64_t left_ms = (deadline - now_ns() + ns_per_ms - 1) / ns_per_ms;
        if (!td_receive(td, left_ms > 0 ? (int)left_ms : 0) && left_ms <= 0)
            break;
    }
    return job->state == TD_JOB_FINISHED;
}

tensord_status tensord_wait(tensord *td, tensord_job job, int timeout_ms)
{
    struct td_job *found = find_submitted(td, job);
    if (!found)
        return tensord_error_status(td);
    if (timeout_ms >= 0 && !finishes_within(td, found, timeout_ms))
        return td_refuse(td, TENSORD_PENDING, "the job has not finished yet");
    return td_job_collect(td, found);
}

tensord_status tensord_cancel(tensord *td, tensord_job job)
{
    struct td_job *found = find_submitted(td, job);
    if (!found)
        return tensord_error_status(td);
    if (found->state == TD_JOB_FINISHED)
        return TENSORD_OK;
    tensord_status status = td_call_with_id(td, "cancel", td_job_wire_id(found));
    return found->state == TD_JOB_FINISHED ? TENSORD_OK : status;
}

tensord_job tensord_finished(tensord *td)
{
    if (!td)
        return 0;
    while (TAILQ_EMPTY(&td->jobs.finished)) {
        if (!td_receive(td, 0))
            break;
    }
    struct td_job *oldest = TAILQ_FIRST(&td->jobs.finished);
    return oldest ? td_job_publish(oldest) : 0;
}

static bool open_poll_set(struct td_jobs *jobs, int socket)
{
    jobs->poll_set = epoll_create1(EPOLL_CLOEXEC);
    if (jobs->poll_set < 0)
        return false;
    jobs->doorbell = eventfd(!TAILQ_EMPTY(&jobs->finished), EFD_CLOEXEC | EFD_NONBLOCK);
    return jobs->doorbell >= 0 && td_jobs_watch(jobs, jobs->doorbell) &&
           (socket < 0 || td_jobs_watch(jobs, socket));
}

int tensord_fd(tensord *td)
{
    if (!td)
        return -1;
    if (td->jobs.poll_set < 0 && !open_poll_set(&td->jobs, td->socket)) {
        td_report(td, TENSORD_SYSTEM_ERROR, "cannot make a descriptor to poll: %m");
        close_poll_set(&td->jobs);
    }
    return td->jobs.poll_set;
}
