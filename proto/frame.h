/*
 * Finds where a msgpack message ends, and what it would cost to unpack, without allocating.
 *
 * msgpack-c reserves memory for whatever length a header declares, so nothing reaches it that has
 * not been scanned whole. The scan resumes where it stopped and never looks back: a message that
 * arrives a byte at a time costs no more than one that arrives at once, and one that is not wanted
 * can be thrown away as it comes.
 */
#pragma once

#include "proto/text.h"

#include <stdint.h>

enum {
    /* Of arrays and maps. A request needs 9 levels, and msgpack-c can unpack 32. */
    TD_FRAME_MAX_DEPTH = 16,
};

enum td_frame_state {
    TD_FRAME_PARTIAL,
    TD_FRAME_COMPLETE,
    TD_FRAME_INVALID,
};

/* The scan of one message. It starts zeroed. */
struct td_frame {
    /* Where the next header starts, which may be past the bytes that have come. */
    uint64_t scanned;
    /* How many values the arrays and maps have declared, and how many headers have been seen. */
    uint64_t declared;
    uint64_t seen;
    bool too_deep;
    int depth;
    /* For each open array or map, how many values will be missing when it ends. */
    uint64_t closes_at[TD_FRAME_MAX_DEPTH];
};

/* `bytes` holds the message from its byte `first`, which is at most `frame->scanned`. */
enum td_frame_state td_frame_scan(struct td_frame *frame, const void *bytes, size_t length,
                                  uint64_t first);

/* The length of a complete message, or the least that a partial one can come to. */
uint64_t td_frame_length(const struct td_frame *frame);

/* As much of `[0, id, method, params]` as the start of a message shows. */
struct td_envelope {
    bool is_notification;
    bool has_id;
    uint64_t id;
    /* The envelope is whole and right, and the fields below are set. */
    bool is_request;
    struct td_text method;
    size_t params_offset;
};

struct td_envelope td_frame_envelope(const void *bytes, size_t length);
