/* The errors that a reply can carry: a code for programs and a message for people. */
#pragma once

#include "proto/text.h"

enum td_code {
    TD_OK,
    TD_BAD_REQUEST,
    TD_UNKNOWN_METHOD,
    TD_BAD_PROGRAM,
    TD_BAD_TYPE,
    TD_BAD_SHAPE,
    TD_BAD_BUFFER,
    TD_OVERLAP,
    TD_LIMIT,
    TD_DENIED,
    TD_TIMEOUT,
    TD_CANCELLED,
    TD_SHUTTING_DOWN,
};

enum {
    TD_CODE_COUNT = TD_SHUTTING_DOWN + 1,
};

struct td_error {
    enum td_code code;
    /* May quote a client's bytes as they came: escape it on the way out. */
    char message[384];
};

const char *td_code_name(enum td_code code);
bool td_code_parse(struct td_text name, enum td_code *code);

__attribute__((format(printf, 3, 4))) void td_error_set(struct td_error *error, enum td_code code,
                                                        const char *format, ...);

/* For `return td_fail(...)`. A macro, so that static analysis sees the false. */
#define td_fail(error, code, ...) (td_error_set(error, code, __VA_ARGS__), false)
