#include "daemon/pool/placement.h"

#include "daemon/pool/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    STEERED_WAKES = 256,
};

/* The kernel's struct sched_attr, which glibc declares only from 2.41. */
struct attributes {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime;
    uint64_t deadline;
    uint64_t period;
};

void placement_init(struct placement *placement)
{
    placement->thread = pthread_self();
    struct attributes attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = 200 * MICROSECOND;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void placement_before_wake(struct placement *placement)
{
    int core = sched_getcpu();
    placement->waker_core = core;
    if (placement->wakes_to_steer == 0)
        return;
    placement->wakes_to_steer--;

    cpu_set_t *allowed = &placement->allowed;
    if (core < 0 || pthread_getaffinity_np(placement->thread, sizeof *allowed, allowed) != 0 ||
        !CPU_ISSET(core, allowed) || CPU_COUNT(allowed) == 1)
        return;
    cpu_set_t elsewhere = *allowed;
    CPU_CLR(core, &elsewhere);
    placement->is_steered =
        pthread_setaffinity_np(placement->thread, sizeof elsewhere, &elsewhere) == 0;
}

void placement_after_wake(struct placement *placement)
{
    if (sched_getcpu() == placement->waker_core)
        placement->wakes_to_steer = STEERED_WAKES;
    if (placement->is_steered)
        pthread_setaffinity_np(placement->thread, sizeof placement->allowed, &placement->allowed);
    placement->is_steered = false;
}
