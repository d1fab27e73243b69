/*
 * Decides whether thread 0, having run out of work, keeps polling for a moment before it sleeps.
 *
 * Waking an idle core takes tens of microseconds, which is longer than many jobs do. So it polls
 * while requests have been following on the heels of replies. Each time that it polls in vain, it
 * wants twice the evidence before it tries again, so paced clients cost next to no spinning.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct vigil {
    /* Not on a single core, where polling would keep the client from running. */
    bool is_allowed;
    /* 0 while there is work. */
    int64_t idle_since;
    bool is_polling;
    int short_gaps;
    int doubt;
};

void vigil_note_work(struct vigil *vigil, int64_t now);
bool vigil_should_poll(struct vigil *vigil, int64_t now);
