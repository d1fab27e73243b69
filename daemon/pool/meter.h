/*
 * Turns the wall time of one thread's slices into the processor time that they used.
 *
 * A client must not pay for time that the kernel gave to another process. The thread's own clock
 * knows, but costs a system call, so it is read only when enough wall time has gone unchecked.
 */
#pragma once

#include "daemon/pool/clock.h"

struct meter {
    int64_t processor_time;
    int64_t unchecked;
};

static inline int64_t meter_slice(struct meter *meter, int64_t wall_time)
{
    if (meter->unchecked + wall_time < 250 * MICROSECOND) {
        meter->unchecked += wall_time;
        return wall_time;
    }
    int64_t processor_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    int64_t used = processor_time - meter->processor_time - meter->unchecked;
    *meter = (struct meter){.processor_time = processor_time};
    if (used < 0)
        return 0;
    return used < wall_time ? used : wall_time;
}
