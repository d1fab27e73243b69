/* The results of `run` and `plan`. */
#pragma once

#include "daemon/exec/engine.h"
#include "daemon/server/reply.h"

/* The most that a run's reply can come to, known before it starts. */
struct results_size {
    uint64_t own_bytes;
    uint64_t lent_bytes;
    int loans;
    uint64_t elements;
};

struct results_size results_measure(const struct task *task, bool as_lists);

/* Packs the key `outputs` and the task's inline outputs. */
void results_pack_outputs(struct reply *reply, const struct task *task, bool as_lists);

void results_pack_plan(struct reply *reply, const struct task *task);
