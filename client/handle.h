/*
 * The state behind a `tensord` handle.
 *
 * Every request is a job. A caller composes it in `request`, the transport sends it, and replies
 * finish jobs in whatever order they come, during whichever call happens to be reading. A
 * synchronous run is a submit and a wait. Everything that it needs is kept from the run before, so
 * it costs one send and a wait for the reply, and allocates nothing.
 *
 * Only td_start() connects. Below it, a lost connection is TENSORD_DISCONNECTED like any other
 * failure, so a request can never carry the buffer ids of an earlier connection.
 */
#pragma once

#include "client/job.h"
#include "client/memory.h"
#include "client/message.h"
#include "client/tensor.h"

enum {
    TD_MESSAGE_BYTES = 512,
    TD_NAME_BYTES = 64,
};

struct td_name {
    char text[TD_NAME_BYTES + 1];
};

struct td_failure {
    tensord_status status;
    /* What tensord_connect() leaves in errno. */
    int system_error;
    char message[TD_MESSAGE_BYTES];
};

struct tensord {
    char *path;
    struct td_name name;
    tensord_priority priority;
    uint32_t timeout_ms;

    /* -1 while there is no connection. */
    int socket;
    /* Why the connection ended, if the daemon said. */
    struct td_failure farewell;
    struct td_message request;
    /* The daemon would close the connection on a larger one. 0 until it has said. */
    uint64_t request_limit;
    msgpack_unpacker replies;
    struct td_jobs jobs;
    /* When the last reply came, if it came quickly. */
    int64_t brisk_reply_ns;
    /* Until when it does not poll, having lost its core by doing so. */
    int64_t crowded_end_ns;

    struct td_buffers buffers;
    struct td_buffers staging;
    /* The inputs and then the outputs of the run being composed. Too large for a small stack. */
    struct td_operand operands[TD_MAX_INPUTS + TD_MAX_OUTPUTS];

    /* What calls leave behind for their callers. */
    struct td_failure failure;
    struct td_timing timing;
    msgpack_unpacked result;
    struct td_message packed_result;
    char *passes;
    char *last_statement;
};

/* Sets what tensord_error() returns. */
__attribute__((format(printf, 3, 4))) void td_report(tensord *td, tensord_status status,
                                                     const char *format, ...);

/* For `return td_refuse(...)`. Macros, so that static analysis sees the status. */
#define td_refuse(td, status, ...) (td_report(td, status, __VA_ARGS__), status)
#define td_out_of_memory(td) td_refuse(td, TENSORD_SYSTEM_ERROR, "out of memory")

/* Writes a request's params with td_begin_request(). It may make calls of its own before that. */
typedef tensord_status td_composer(tensord *td, struct td_job *job, void *context);

/*
 * Connects if need be, and sends the request that `compose` writes. If the connection turns out to
 * have died before the request could be sent, does it all once more.
 */
tensord_status td_start(tensord *td, td_composer *compose, void *context, struct td_job **job);

/* td_start(), and waits for the result, which it leaves in td->result. */
tensord_status td_call(tensord *td, td_composer *compose, void *context);

/* As td_call(), but on the present connection or not at all. */
tensord_status td_call_connected(tensord *td, td_composer *compose, void *context);

/* The same, for a method whose one parameter is an id. */
tensord_status td_call_with_id(tensord *td, const char *method, uint64_t id);

/* Starts td->request afresh with all but its params. */
struct td_message *td_begin_request(tensord *td, const struct td_job *job, const char *method);
