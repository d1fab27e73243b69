/*
 * Descriptors that have arrived and that no `attach` has claimed yet.
 *
 * A descriptor may arrive with bytes that come before its `attach`, so they wait in a queue. Two
 * rules keep a stray one from shifting every later `attach` onto the wrong memory:
 *
 * - One that had to be dropped keeps its place, and fails the `attach` that would have claimed it.
 * - The kernel ends a read with the bytes that brought descriptors. So if such a read ended inside
 *   an `attach`, that `attach` was sent with its own, and any that came before are strays.
 */
#pragma once

#include "daemon/server/reaper.h"

#include <sys/queue.h>

struct descriptors {
    struct account *account;
    struct reaper *reaper;
    STAILQ_HEAD(, descriptor) queue;
    /* The dropped ones stand before the queue. `lost_at` is where the last of them arrived. */
    uint64_t lost;
    uint64_t lost_at;
    struct td_error loss;
};

void descriptors_init(struct descriptors *descriptors, struct account *account,
                      struct reaper *reaper);

/* Takes what a read brought. `position` counts the stream's bytes to the end of that read. */
void descriptors_receive(struct descriptors *descriptors, struct msghdr *header, uint64_t position);

/* For the `attach` whose bytes are [start, end) of the stream. -1 if it has none. */
int descriptors_claim(struct descriptors *descriptors, uint64_t start, uint64_t end,
                      struct td_error *error);

void descriptors_close_all(struct descriptors *descriptors);
