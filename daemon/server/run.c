#include "daemon/server/run.h"

#include "daemon/pool/clock.h"
#include "daemon/server/connection.h"
#include "daemon/server/decode.h"
#include "daemon/server/wire.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* The quota of queued requests is bound enough for plans and messages of these sizes. */
    FREE_PLAN_BYTES = 32 * 1024,
    REPEATABLE_MESSAGE_BYTES = 2 * 1024,
};

static struct run *run_new(int argument_count)
{
    struct run *run = malloc(sizeof *run + (size_t)argument_count * sizeof(void *));
    if (run)
        *run = (struct run){.deadline = NO_DEADLINE, .timeout = NO_DEADLINE};
    return run;
}

void run_free(struct run *run)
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
        run->timeout = (int64_t)(milliseconds * MILLISECOND);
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

static struct td_text params_of(const struct message *message)
{
    size_t offset = message->envelope.params_offset;
    return (struct td_text){message->bytes + offset, message->length - offset};
}

/* Keeps alive whatever the tensors lie in, and a message that may come again. */
static void hold_tensors(struct run *run, struct call *call, const struct decoded *decoded)
{
    struct message *message = call->message;
    uint64_t bytes = decoded->reader.list_elements * sizeof(double);
    /* Decoding moves inline data about, so a message that has any is no longer as it came. */
    if (decoded->reader.borrows_message)
        bytes += message->length;
    else if (message->length <= REPEATABLE_MESSAGE_BYTES && run->held_bytes.amount == 0)
        run->params = params_of(message);
    if (decoded->reader.borrows_message || run->params.bytes) {
        run->message_bytes = message->bytes;
        message->bytes = NULL;
    }
    charge_force(&run->held_bytes, &call->connection->account, QUOTA_REQUEST_BYTES, bytes);
    for (int index = 0; index < decoded->argument_count; index++) {
        if (decoded->buffers[index])
            run->buffers[run->buffer_count++] = buffer_hold(decoded->buffers[index]);
    }
}

struct run *run_from_call(struct call *call, struct td_error *error)
{
    struct connection *connection = call->connection;
    struct decoded decoded;
    bool is_decoded = decode_request(&decoded, &call->params, &connection->buffers, false, error);
    struct run *run = is_decoded ? run_new(decoded.argument_count) : NULL;
    if (!run) {
        msgpack_zone_free(decoded.reader.lists);
        if (is_decoded)
            td_error_set(error, TD_LIMIT, "out of memory");
        return NULL;
    }
    run->lists = decoded.reader.lists;
    if ((call->params.size > 3 && !read_options(run, &call->params.ptr[3], error)) ||
        !compile(run, connection->server, &decoded.request, error) ||
        !charge_plan(run, &connection->account, error)) {
        run_free(run);
        return NULL;
    }
    hold_tensors(run, call, &decoded);
    return run;
}

struct run *run_from_refusal(struct reply *reply)
{
    struct run *run = run_new(0);
    if (run)
        run->reply = reply;
    return run;
}

bool run_is_repeated_by(const struct run *run, const struct message *message)
{
    return run->params.bytes && td_text_equal(run->params, params_of(message));
}
