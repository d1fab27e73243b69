/* Decodes the program, inputs and outputs that `run` and `plan` share. */
#pragma once

#include "daemon/server/tensor.h"

enum {
    MAX_ARGUMENTS = TD_MAX_INPUTS + TD_MAX_OUTPUTS,
};

/* It borrows from the message, and from `reader.lists`, which the caller frees. */
struct decoded {
    struct request request;
    struct tensor_reader reader;
    /* The inputs, then the outputs; and the buffer of each, or NULL. */
    int argument_count;
    struct argument arguments[MAX_ARGUMENTS];
    struct buffer *buffers[MAX_ARGUMENTS];
};

/* `params` has the program, the inputs and perhaps the outputs. */
bool decode_request(struct decoded *decoded, const msgpack_object_array *params,
                    const struct buffers *buffers, bool is_dry, struct td_error *error);
