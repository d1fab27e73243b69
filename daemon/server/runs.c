#include "daemon/server/runs.h"

#include "daemon/pool/clock.h"
#include "daemon/server/connection.h"
#include "daemon/server/decode.h"
#include "daemon/server/results.h"
#include "daemon/server/wire.h"

#include <inttypes.h>
#include <stdlib.h>

#define NO_DEADLINE INT64_MAX

enum {
    /* The quota of queued requests is bound enough for plans of this size. */
    FREE_PLAN_BYTES = 32 * 1024,
};

struct run {
    TAILQ_ENTRY(run) link;
    uint64_t id;
    bool as_lists;
    int64_t received_at;
    int64_t deadline;
    bool is_started;
    /* Why it was stopped, if it was. */
    enum td_code interruption;
    /* A refusal, if there is no task; else the room reserved when the run starts. */
    struct reply *reply;

    struct task *task;
    struct results_size results;
    struct pool_job job;
    uint32_t *tile_counts;

    /* What the task's tensors lie in. */
    char *message_bytes;
    msgpack_zone *lists;
    struct charge held_bytes;
    struct charge slot;
    int buffer_count;
    struct buffer *buffers[];
};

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

static struct run *run_new(int argument_count)
{
    struct run *run = malloc(sizeof *run + (size_t)argument_count * sizeof(void *));
    if (run)
        *run = (struct run){.deadline = NO_DEADLINE};
    return run;
}

static void run_free(struct run *run)
{
    if (run->task)
        task_free(run->task);
    for (int index = 0; index < run->buffer_count; index++)
        buffer_release(run->buffers[index]);
    reply_free(run->reply);
    free(run->tile_counts);
    free(run->message_bytes);
    msgpack_zone_free(run->lists);
    charge_refund(&run->held_bytes);
    charge_refund(&run->slot);
    free(run);
}

static void enqueue(struct connection *connection, struct run *run)
{
    charge_force(&run->slot, &connection->account, QUOTA_QUEUED_REQUESTS, 1);
    TAILQ_INSERT_TAIL(&connection->runs.queue, run, link);
}

static void dequeue(struct connection *connection, struct run *run)
{
    TAILQ_REMOVE(&connection->runs.queue, run, link);
    run_free(run);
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
    reply_number_field(reply, "queue_ns", queue_ns);
    reply_number_field(reply, "compute_ns", compute_ns);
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

static bool read_options(struct run *run, const msgpack_object *options, struct td_error *error)
{
    static const char *const keys[] = {"timeout_ms", "lists"};
    const msgpack_object *fields[2];
    if (!wire_fields(options, "options", keys, 2, fields, error))
        return false;
    const msgpack_object *timeout = fields[0];
    const msgpack_object *lists = fields[1];

    if (lists && lists->type != MSGPACK_OBJECT_BOOLEAN)
        return wire_refuse(lists, "lists", "true or false", error);
    run->as_lists = lists && lists->via.boolean;
    if (!timeout)
        return true;
    double milliseconds;
    if (!wire_as_number(timeout, &milliseconds) || !(milliseconds >= 0))
        return td_fail(error, TD_BAD_REQUEST, "timeout_ms must be a number, 0 or more");
    /* Anything longer is decades. */
    if (milliseconds < 0x1p40)
        run->deadline = run->received_at + (int64_t)(milliseconds * MILLISECOND);
    return true;
}

static void run_tile(const void *task, int pass, uint32_t tile, void *workspace)
{
    task_run_tile(task, pass, tile, workspace);
}

static bool compile(struct run *run, struct server *server, const struct request *request,
                    struct td_error *error)
{
    run->task = task_new(server->engine, request, error);
    if (!run->task)
        return false;
    run->results = results_measure(run->task, run->as_lists);
    uint64_t list_limit = server->options.limits.list_elements;
    if (run->as_lists && run->results.elements > list_limit) {
        return td_fail(error, TD_LIMIT,
                       "the limit list_elements is %" PRIu64 ", and the results have %" PRIu64,
                       list_limit, run->results.elements);
    }

    int passes = task_pass_count(run->task);
    run->tile_counts = malloc((size_t)(passes + 1) * sizeof *run->tile_counts);
    if (!run->tile_counts)
        return td_fail(error, TD_LIMIT, "out of memory");
    for (int pass = 0; pass < passes; pass++)
        run->tile_counts[pass] = task_tile_count(run->task, pass);
    run->job = (struct pool_job){
        .pass_count = passes,
        .tile_counts = run->tile_counts,
        .run_tile = run_tile,
        .context = run->task,
    };
    return true;
}

/*
 * A queued run keeps its plan alive, in the cache or not. The charge may pass the limit, which
 * pauses the sender, but none is added to a quota that is past it already.
 */
static bool charge_plan(struct run *run, struct account *account, struct td_error *error)
{
    uint64_t bytes = task_plan_bytes(run->task);
    if (bytes <= FREE_PLAN_BYTES)
        return true;
    if (!account_has_room(account, QUOTA_REQUEST_BYTES, 0, NULL))
        return charge_take(&run->held_bytes, account, QUOTA_REQUEST_BYTES, bytes, error);
    charge_force(&run->held_bytes, account, QUOTA_REQUEST_BYTES, bytes);
    return true;
}

/* Keeps alive whatever the tensors lie in. */
static void hold_tensors(struct run *run, struct call *call, const struct decoded *decoded)
{
    uint64_t bytes = decoded->reader.list_elements * sizeof(double);
    if (decoded->reader.borrows_message) {
        bytes += call->message->length;
        run->message_bytes = call->message->bytes;
        call->message->bytes = NULL;
    }
    charge_force(&run->held_bytes, &call->connection->account, QUOTA_REQUEST_BYTES, bytes);
    for (int index = 0; index < decoded->argument_count; index++) {
        if (decoded->buffers[index])
            run->buffers[run->buffer_count++] = buffer_hold(decoded->buffers[index]);
    }
}

bool runs_add(struct call *call, struct td_error *error)
{
    struct connection *connection = call->connection;
    struct decoded decoded;
    bool is_decoded = decode_request(&decoded, &call->params, &connection->buffers, false, error);
    struct run *run = is_decoded ? run_new(decoded.argument_count) : NULL;
    if (!run) {
        msgpack_zone_free(decoded.reader.lists);
        return is_decoded && td_fail(error, TD_LIMIT, "out of memory");
    }
    run->id = call->message->envelope.id;
    run->received_at = connection->now;
    run->lists = decoded.reader.lists;
    if ((call->params.size > 3 && !read_options(run, &call->params.ptr[3], error)) ||
        !compile(run, connection->server, &decoded.request, error) ||
        !charge_plan(run, &connection->account, error)) {
        run_free(run);
        return false;
    }
    hold_tensors(run, call, &decoded);
    enqueue(connection, run);
    watch_deadline(&connection->runs, run->deadline, run->received_at);
    return true;
}

void runs_add_refusal(struct connection *connection, const struct td_envelope *envelope,
                      const struct td_error *error)
{
    struct reply *reply = reply_new_error(envelope, error);
    struct run *run = reply && !runs_are_idle(connection) ? run_new(0) : NULL;
    if (!run) {
        connection_send(connection, reply);
        return;
    }
    run->reply = reply;
    enqueue(connection, run);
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
