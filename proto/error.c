#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>

static const char *const code_names[TD_CODE_COUNT] = {
    [TD_OK] = "ok",
    [TD_BAD_REQUEST] = "bad_request",
    [TD_UNKNOWN_METHOD] = "unknown_method",
    [TD_BAD_PROGRAM] = "bad_program",
    [TD_BAD_TYPE] = "bad_type",
    [TD_BAD_SHAPE] = "bad_shape",
    [TD_BAD_BUFFER] = "bad_buffer",
    [TD_OVERLAP] = "overlap",
    [TD_LIMIT] = "limit",
    [TD_DENIED] = "denied",
    [TD_TIMEOUT] = "timeout",
    [TD_CANCELLED] = "cancelled",
    [TD_SHUTTING_DOWN] = "shutting_down",
};

const char *td_code_name(enum td_code code)
{
    return code_names[code];
}

bool td_code_parse(struct td_text name, enum td_code *code)
{
    for (int candidate = 0; candidate < TD_CODE_COUNT; candidate++) {
        if (td_text_is(name, code_names[candidate])) {
            *code = candidate;
            return true;
        }
    }
    return false;
}

void td_error_set(struct td_error *error, enum td_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->code = code;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
