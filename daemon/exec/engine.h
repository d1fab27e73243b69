/*
 * Turns requests into tasks, and runs their tiles.
 *
 * A task is a list of passes. The tiles of one pass may run in any order, on any threads; a pass
 * may start once every tile of the one before has ended. task_run_tile() is the only function here
 * that other threads may call, and the only one that touches a client's tensors.
 */
#pragma once

#include "daemon/compiler/request.h"
#include "proto/error.h"

enum {
    /* What each thread must bring to task_run_tile(). Most tasks touch a small part of it. */
    ENGINE_WORKSPACE_BYTES = 1024 * 1024,
    /* Of the workspace and of a task's scratch memory. */
    ENGINE_ALIGNMENT = 64,
};

/* The kernels of one instruction set, and a bounded cache of plans. */
struct engine;
struct task;

struct task_output {
    struct td_text name;
    /* Row-major if the output is inline. */
    struct td_layout layout;
    bool is_inline;
    /* An inline output's place in the scratch memory, once the task is bound. */
    const void *data;
};

/* `isa` is an instruction set's name, or NULL for the best that this processor has. */
struct engine *engine_new(const char *isa, struct td_error *error);
void engine_free(struct engine *engine);
const char *engine_isa(const struct engine *engine);

/*
 * Finds or compiles the plan, and checks the outputs for overlap. The task copies what it needs of
 * the request, except the elements of shared and inline tensors, which must outlive its tiles.
 */
struct task *task_new(struct engine *engine, const struct request *request, struct td_error *error);
void task_free(struct task *task);

/* The memory that the task keeps alive: its plan and its constants. */
size_t task_plan_bytes(const struct task *task);

/* Memory for intermediate values and inline outputs. It need not be cleared. A task that has run
 * can be bound and run again. */
uint64_t task_scratch_bytes(const struct task *task);
void task_bind(struct task *task, void *scratch);

int task_output_count(const struct task *task);
struct task_output task_output(const struct task *task, int index);

/*
 * A task whose outputs are all empty has no pass. A short pass may have no tile of its own: the one
 * tile of an earlier pass then does its work too.
 */
int task_pass_count(const struct task *task);
uint32_t task_tile_count(const struct task *task, int pass);

/* Writes one line that says what the pass does, cut to fit. */
void task_describe_pass(const struct task *task, int pass, char *text, size_t size);

/* Takes some tens of microseconds at most. Neighbouring tiles touch neighbouring memory. */
void task_run_tile(const struct task *task, int pass, uint32_t tile, void *workspace);
