/* A `run` or `plan` request, decoded. Everything that it points to is borrowed. */
#pragma once

#include "proto/layout.h"

enum argument_kind {
    /* A tensor in shared memory. */
    ARGUMENT_SHARED,
    /* An input whose elements came in the message, or an output that goes back in the reply. */
    ARGUMENT_INLINE,
    /* An input given as a number or a nested list. It has a shape but no dtype. */
    ARGUMENT_BARE,
};

/* Names the memory behind a mapping: two attachments of one memfd have the same identity. */
struct memory_identity {
    uint64_t device;
    uint64_t inode;
};

struct argument {
    struct td_text name;
    enum argument_kind kind;
    /* The shape is valid and the span is in bounds. Unused for an inline output. */
    struct td_layout layout;
    /*
     * Element [0, 0, ...], aligned to its size; for a bare input, its numbers as row-major doubles.
     * NULL for an inline output, and for a tensor that `plan` was given without data.
     */
    void *data;
    /* For ARGUMENT_SHARED with data: which memory, and the byte in it that `data` points at. */
    struct memory_identity memory;
    int64_t offset;
};

struct request {
    struct td_text program;
    /* Names are unique within each list; the counts are within TD_MAX_INPUTS and TD_MAX_OUTPUTS. */
    const struct argument *inputs;
    int input_count;
    const struct argument *outputs;
    int output_count;
    /* The request has no `outputs`, so the last statement's value comes back inline. */
    bool wants_last_value;
};
