/* A handle's life, its settings and its errors. */
#include "client/handle.h"

#include "client/transport.h"
#include "proto/address.h"
#include "proto/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

_Static_assert((int)TENSORD_SHUTTING_DOWN == (int)TD_SHUTTING_DOWN, "statuses are protocol codes");

tensord *tensord_new(const char *path)
{
    tensord *td = calloc(1, sizeof *td);
    if (!td)
        return NULL;
    if (!msgpack_unpacker_init(&td->replies, TD_RECEIVE_BYTES)) {
        free(td);
        return NULL;
    }
    td->socket = -1;
    td_jobs_init(&td->jobs);
    td->path = strdup(td_socket_path(path));
    snprintf(td->name.text, sizeof td->name.text, "%s", program_invocation_short_name);
    if (!td->path) {
        tensord_close(td);
        return NULL;
    }
    return td;
}

void tensord_close(tensord *td)
{
    if (!td)
        return;
    /* Nothing is sent or shut down: after fork(), the parent is still using the connection. */
    if (td->socket >= 0)
        close(td->socket);
    td_jobs_destroy(&td->jobs);
    td_buffers_destroy(&td->buffers);
    td_buffers_destroy(&td->staging);
    td_message_destroy(&td->request);
    td_message_destroy(&td->packed_result);
    msgpack_unpacked_destroy(&td->result);
    msgpack_unpacker_destroy(&td->replies);
    free(td->passes);
    free(td->last_statement);
    free(td->path);
    free(td);
}

static tensord_status compose_hello(tensord *td, struct td_job *job, void *context)
{
    (void)context;
    static const char *const priorities[] = {"low", "normal", "high"};
    struct td_message *request = td_begin_request(td, job, "hello");
    td_put_array(request, 1);
    td_put_map(request, 2);
    td_put_text(request, "name");
    td_put_text(request, td->name.text);
    td_put_text(request, "priority");
    td_put_text(request, priorities[td->priority - TENSORD_PRIORITY_LOW]);
    return TENSORD_OK;
}

static tensord_status greet(tensord *td)
{
    tensord_status status = td_call_connected(td, compose_hello, NULL);
    if (status != TENSORD_OK)
        return status;
    if (td_field_number(&td->result.data, "protocol") != TD_PROTOCOL_VERSION)
        return td_refuse(td, TENSORD_DISCONNECTED, "%s does not speak version %d of the protocol",
                         td->path, TD_PROTOCOL_VERSION);
    td->request_limit = td_field_number(td_field(&td->result.data, "limits"), "message_bytes");
    return TENSORD_OK;
}

tensord_status tensord_open(tensord *td)
{
    if (!td)
        return TENSORD_DISCONNECTED;
    if (td->socket >= 0)
        return TENSORD_OK;
    tensord_status status = td_dial(td);
    if (status == TENSORD_OK)
        status = greet(td);
    if (status != TENSORD_OK)
        td_hang_up(td, "the greeting failed");
    return status;
}

tensord *tensord_connect(const char *path)
{
    tensord *td = tensord_new(path);
    if (!td || tensord_open(td) == TENSORD_OK)
        return td;
    int cause = td->failure.system_error ? td->failure.system_error : ECONNREFUSED;
    tensord_close(td);
    errno = cause;
    return NULL;
}

/* Without a connection there is nothing to do: the next one starts with the new settings. */
static tensord_status announce_settings(tensord *td)
{
    tensord_status status = td->socket < 0 ? TENSORD_OK : greet(td);
    return status == TENSORD_DISCONNECTED ? TENSORD_OK : status;
}

tensord_status tensord_set_name(tensord *td, const char *name)
{
    if (!td)
        return TENSORD_DISCONNECTED;
    if (!name || strlen(name) > TD_NAME_BYTES)
        return td_refuse(td, TENSORD_BAD_REQUEST, "a name is a text of at most %d bytes",
                         TD_NAME_BYTES);
    struct td_name previous = td->name;
    snprintf(td->name.text, sizeof td->name.text, "%s", name);
    tensord_status status = announce_settings(td);
    if (status != TENSORD_OK)
        td->name = previous;
    return status;
}

tensord_status tensord_set_priority(tensord *td, tensord_priority priority)
{
    if (!td)
        return TENSORD_DISCONNECTED;
    if (priority < TENSORD_PRIORITY_LOW || priority > TENSORD_PRIORITY_HIGH)
        return td_refuse(td, TENSORD_BAD_REQUEST, "%d is not a priority", (int)priority);
    tensord_priority previous = td->priority;
    td->priority = priority;
    tensord_status status = announce_settings(td);
    if (status != TENSORD_OK)
        td->priority = previous;
    return status;
}

void tensord_set_timeout(tensord *td, uint32_t milliseconds)
{
    if (td)
        td->timeout_ms = milliseconds;
}

void td_report(tensord *td, tensord_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    td->failure.status = status;
    td->failure.system_error = 0;
    vsnprintf(td->failure.message, sizeof td->failure.message, format, arguments);
    va_end(arguments);
}

const char *tensord_error(const tensord *td)
{
    if (!td)
        return "not connected: is tensord running, and may this user open its socket?";
    return td->failure.message;
}

tensord_status tensord_error_status(const tensord *td)
{
    return td ? td->failure.status : TENSORD_DISCONNECTED;
}

const char *tensord_status_name(tensord_status status)
{
    switch (status) {
    case TENSORD_DISCONNECTED:
        return "disconnected";
    case TENSORD_SYSTEM_ERROR:
        return "system_error";
    case TENSORD_PENDING:
        return "pending";
    default:
        return (unsigned)status < TD_CODE_COUNT ? td_code_name((enum td_code)status) : "unknown";
    }
}
