#include "daemon/server/runs.h"

#include "daemon/pool/clock.h"
#include "daemon/server/connection.h"
#include "daemon/server/run.h"

void runs_init(struct connection *connection)
{
    struct runs *runs = &connection->runs;
    TAILQ_INIT(&runs->queue);
    uv_timer_init(&connection->server->loop, &runs->timer);
    runs->timer.data = connection;
    runs->timer_deadline = NO_DEADLINE;
}

bool runs_are_idle(const struct connection *connection)
{
    return TAILQ_EMPTY(&connection->runs.queue);
}

bool runs_have_room(const struct connection *connection)
{
    return runs_are_idle(connection) ||
           (account_has_room(&connection->account, QUOTA_QUEUED_REQUESTS, 1, NULL) &&
            account_has_room(&connection->account, QUOTA_REQUEST_BYTES, 0, NULL));
}

static void enqueue(struct connection *connection, struct run *run)
{
    charge_force(&run->slot, &connection->account, QUOTA_QUEUED_REQUESTS, 1);
    TAILQ_INSERT_TAIL(&connection->runs.queue, run, link);
}

static void dequeue(struct connection *connection, struct run *run)
{
    struct runs *runs = &connection->runs;
    TAILQ_REMOVE(&runs->queue, run, link);
    if (!run->params.bytes || run->interruption) {
        run_free(run);
        return;
    }
    charge_refund(&run->slot);
    charge_refund(&run->held_bytes);
    runs_forget_last(connection);
    runs->last = run;
}

void runs_forget_last(struct connection *connection)
{
    if (connection->runs.last)
        run_free(connection->runs.last);
    connection->runs.last = NULL;
}

void runs_note_detach(struct connection *connection)
{
    runs_forget_last(connection);
    struct run *run;
    TAILQ_FOREACH (run, &connection->runs.queue, link)
        run->params = (struct td_text){0};
}

static void send_reply(struct connection *connection, struct run *run)
{
    connection_send(connection, run->reply);
    run->reply = NULL;
    dequeue(connection, run);
}

static void send_error(struct connection *connection, struct run *run, const struct td_error *error)
{
    reply_free(run->reply);
    run->reply = reply_new_error(&(struct td_envelope){.has_id = true, .id = run->id}, error);
    send_reply(connection, run);
}

static void send_interruption(struct connection *connection, struct run *run)
{
    static const char *const causes[TD_CODE_COUNT] = {
        [TD_TIMEOUT] = "timeout_ms passed",
        [TD_CANCELLED] = "the run was cancelled",
        [TD_SHUTTING_DOWN] = "the daemon shut down",
    };
    struct td_error error;
    td_error_set(&error, run->interruption, "%s %s", causes[run->interruption],
                 run->is_started ? "while it was under way" : "before it started");
    send_error(connection, run, &error);
}

/* One size for all usual times lets a client know a whole reply without decoding it. */
static void pack_time(struct reply *reply, const char *key, uint64_t nanoseconds)
{
    reply_string(reply, key);
    if (nanoseconds <= UINT32_MAX)
        msgpack_pack_fix_uint32(&reply->packer, (uint32_t)nanoseconds);
    else
        msgpack_pack_uint64(&reply->packer, nanoseconds);
}

static void send_results(struct connection *connection, struct run *run)
{
    uint64_t queue_ns = (uint64_t)(run->job.started_at - run->received_at);
    uint64_t compute_ns = (uint64_t)(run->job.ended_at - run->job.started_at);
    tally_run(&connection->tally, queue_ns, compute_ns);
    tally_run(&connection->server->tally, queue_ns, compute_ns);

    struct reply *reply = run->reply;
    reply_begin(reply, run->id);
    reply_map(reply, 3);
    results_pack_outputs(reply, run->task, run->as_lists);
    pack_time(reply, "queue_ns", queue_ns);
    pack_time(reply, "compute_ns", compute_ns);
    if (reply->loan_count == 0)
        scratch_release(&reply->scratch);
    send_reply(connection, run);
}

/* False if it is too late: the run is refused, stopped or done, and only waits to be answered. */
static bool interrupt(struct connection *connection, struct run *run, enum td_code code)
{
    if (!run->task || run->interruption || (run->is_started && !pool_stop(connection->client)))
        return false;
    run->interruption = code;
    return true;
}

/* A run that has not started need not wait for those before it. */
static bool interrupt_now(struct connection *connection, struct run *run, enum td_code code)
{
    if (!interrupt(connection, run, code))
        return false;
    if (!run->is_started)
        send_interruption(connection, run);
    return true;
}

static void on_deadline(uv_timer_t *timer);

static void watch_deadline(struct runs *runs, int64_t deadline, int64_t now)
{
    if (deadline >= runs->timer_deadline)
        return;
    runs->timer_deadline = deadline;
    uv_update_time(runs->timer.loop);
    uv_timer_start(&runs->timer, on_deadline, (uint64_t)(deadline - now) / MILLISECOND + 1, 0);
}

static void on_deadline(uv_timer_t *timer)
{
    struct connection *connection = timer->data;
    int64_t now = clock_now();
    connection->runs.timer_deadline = NO_DEADLINE;
    struct run *next;
    for (struct run *run = TAILQ_FIRST(&connection->runs.queue); run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (run->deadline <= now)
            interrupt_now(connection, run, TD_TIMEOUT);
        else
            watch_deadline(&connection->runs, run->deadline, now);
    }
    pool_request_service(connection->client);
}

static void accept_run(struct connection *connection, struct run *run, uint64_t id)
{
    run->id = id;
    run->is_started = false;
    run->received_at = connection->now;
    run->deadline = run->timeout == NO_DEADLINE ? NO_DEADLINE : run->received_at + run->timeout;
    enqueue(connection, run);
    watch_deadline(&connection->runs, run->deadline, run->received_at);
}

bool runs_add(struct call *call, struct td_error *error)
{
    struct run *run = run_from_call(call, error);
    if (run)
        accept_run(call->connection, run, call->message->envelope.id);
    return run != NULL;
}

bool runs_repeat(struct connection *connection, const struct message *message)
{
    struct run *run = connection->runs.last;
    if (!run || !run_is_repeated_by(run, message))
        return false;
    connection->runs.last = NULL;
    accept_run(connection, run, message->envelope.id);
    return true;
}

void runs_add_refusal(struct connection *connection, const struct td_envelope *envelope,
                      const struct td_error *error)
{
    struct reply *reply = reply_new_error(envelope, error);
    struct run *run = reply && !runs_are_idle(connection) ? run_from_refusal(reply) : NULL;
    if (run)
        enqueue(connection, run);
    else
        connection_send(connection, reply);
}

static uint64_t reply_bytes(const struct run *run)
{
    return run->results.own_bytes + run->results.lent_bytes;
}

/* Unsent replies hold reply bytes and scratch memory, which the client frees by reading them. */
static bool must_wait(const struct connection *connection, const struct run *run)
{
    uint64_t scratch_bytes = task_scratch_bytes(run->task);
    return outbox_is_full(&connection->outbox, reply_bytes(run)) ||
           (!outbox_is_empty(&connection->outbox) &&
            !account_has_room(&connection->account, QUOTA_SCRATCH_BYTES, scratch_bytes, NULL));
}

static bool start(struct connection *connection, struct run *run, struct td_error *error)
{
    struct td_error cause;
    if (!outbox_allows(&connection->outbox, reply_bytes(run), &cause))
        return td_fail(error, TD_LIMIT, "%s; put large outputs in a buffer", cause.message);
    run->reply = reply_new((size_t)run->results.own_bytes, run->results.loans);
    if (!run->reply)
        return td_fail(error, TD_LIMIT, "out of memory for the reply");
    charge_force(&run->reply->charge, &connection->account, QUOTA_REPLY_BYTES, reply_bytes(run));
    if (!scratch_reserve(&run->reply->scratch, &connection->server->scratch, &connection->account,
                         task_scratch_bytes(run->task), error))
        return false;

    task_bind(run->task, run->reply->scratch.memory);
    run->is_started = true;
    run->job.is_followed = TAILQ_NEXT(run, link) != NULL;
    pool_submit(connection->client, &run->job);
    return true;
}

void runs_advance(struct connection *connection)
{
    struct run *next;
    for (struct run *run = TAILQ_FIRST(&connection->runs.queue); run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (run->is_started && !pool_is_done(connection->client))
            return;
        if (!run->is_started && run->deadline <= connection->now)
            interrupt(connection, run, TD_TIMEOUT);

        struct td_error error;
        if (!run->task)
            send_reply(connection, run);
        else if (run->interruption)
            send_interruption(connection, run);
        else if (run->is_started)
            send_results(connection, run);
        else if (must_wait(connection, run) || start(connection, run, &error))
            return;
        else
            send_error(connection, run, &error);
    }
}

bool runs_cancel(struct connection *connection, uint64_t id)
{
    struct run *run;
    TAILQ_FOREACH (run, &connection->runs.queue, link) {
        if (run->id == id && interrupt_now(connection, run, TD_CANCELLED))
            return true;
    }
    return false;
}

void runs_abort(struct connection *connection, enum td_code code)
{
    struct run *run;
    TAILQ_FOREACH (run, &connection->runs.queue, link)
        interrupt(connection, run, code);
}
