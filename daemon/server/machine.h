/* How much of the machine this process may use. */
#pragma once

#include <stdint.h>

/* $OMP_NUM_THREADS, else the lesser of the affinity mask and the cgroup's processor quota. */
int machine_threads(void);

/* The lesser of the RAM and the cgroup's limit, in bytes. */
uint64_t machine_memory(void);

/* Raises the limit on open files as far as it goes, and returns it. */
uint64_t machine_claim_files(void);
