/*
 * Times the daemon and a row's rivals. They take short turns, round after round, so that a noisy
 * machine slows them alike, and each ratio compares turns of the same round.
 */
#include "bench/bench.h"

#include <error.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MIN_ROUNDS = 3,
    MAX_ROUNDS = 101,
    /* What the time is divided into, unless single calls are too long for that. */
    PLANNED_ROUNDS = 9,
    MAX_CALLS = 4096,
    /* Longer than the daemon's workers spin. */
    REST_MICROSECONDS = 500,
    CACHE_LINE = 64,
};

struct runner {
    /* NULL for the daemon. */
    const struct rival *rival;
    const struct work *work;
    int threads;
    struct part parts[MAX_THREADS];
    /* Microseconds a call, in each round, and how many the daemon says it computed for. */
    double turns[MAX_ROUNDS];
    double computing[MAX_ROUNDS];
};

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare);
    return values[count / 2];
}

static bool rival_takes_part(const struct rival *rival)
{
    return rival && rival->run;
}

static void runner_open(struct runner *runner, const struct work *work, const struct rival *rival)
{
    *runner = (struct runner){.rival = rival, .work = work};
    if (!rival)
        return;
    runner->threads = rival->one_thread ? 1 : work->threads;
    for (int i = 0; i < runner->threads; i++) {
        runner->parts[i] = (struct part){.work = work, .index = i};
        if (rival->prepare)
            rival->prepare(&runner->parts[i]);
    }
}

static void runner_close(struct runner *runner)
{
    for (int i = 0; i < runner->threads && runner->rival->finish; i++)
        runner->rival->finish(&runner->parts[i]);
}

static void call(struct runner *runner)
{
    const struct work *work = runner->work;
    if (!runner->rival) {
        if (tensord_run(work->connection, work->row->program, work->shared_inputs,
                        work->input_count, &work->shared_output, 1) != TENSORD_OK)
            error(1, 0, "%s: %s", work->row->name, tensord_error(work->connection));
    } else if (runner->threads == 1) {
        runner->rival->run(runner->parts);
    } else {
#pragma omp parallel for num_threads(runner->threads) schedule(static, 1)
        for (int i = 0; i < runner->threads; i++)
            runner->rival->run(&runner->parts[i]);
    }
}

static const tensord_tensor *output_of(const struct work *work, const struct rival *rival)
{
    return rival ? &work->output : &work->shared_output;
}

/* Brings each cache line to this core, as a producer or a consumer of the tensor would. */
static void touch(const tensord_tensor *tensor, bool write)
{
    volatile char *bytes = tensor->data;
    size_t size = tensord_bytes(tensor);
    for (size_t i = 0; i < size; i += CACHE_LINE) {
        char byte = bytes[i];
        if (write)
            bytes[i] = byte;
    }
}

static void call_with_fresh_data(struct runner *runner)
{
    const struct work *work = runner->work;
    for (size_t i = 0; i < work->input_count; i++)
        touch(runner->rival ? &work->inputs[i] : &work->shared_inputs[i], true);
    call(runner);
    touch(output_of(work, runner->rival), false);
}

/* Two spinning threads that the scheduler leaves on one core take milliseconds a call. */
static void pin_threads(int threads, const cpu_set_t *allowed)
{
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int i = 0; i < threads; i++) {
        int cpu = -1;
        for (int found = 0; found <= i % CPU_COUNT(allowed);)
            found += CPU_ISSET(++cpu, allowed) != 0;
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(cpu, &own);
        sched_setaffinity(0, sizeof own, &own);
    }
}

/* Idle OpenMP threads would spin for milliseconds, into the next turn. */
static void end_threads(void)
{
    omp_pause_resource_all(omp_pause_soft);
    usleep(REST_MICROSECONDS);
}

/* Records the median call, but for the first, which warms the caches. */
static void take_turn(struct runner *runner, int round, double seconds, bool fresh)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (runner->threads > 1)
        pin_threads(runner->threads, &allowed);

    double times[1 + MAX_CALLS];
    double computing[1 + MAX_CALLS];
    int calls = 0;
    double start = omp_get_wtime();
    double now = start;
    while (calls < 2 || (now - start < seconds && calls <= MAX_CALLS)) {
        double before = now;
        (fresh ? call_with_fresh_data : call)(runner);
        now = omp_get_wtime();
        computing[calls] = 1e-3 * (double)tensord_compute_ns(runner->work->connection);
        times[calls++] = 1e6 * (now - before);
    }
    runner->turns[round] = median(times + 1, calls - 1);
    runner->computing[round] = median(computing + 1, calls - 1);

    sched_setaffinity(0, sizeof allowed, &allowed);
    end_threads();
}

static const void *run_once(const struct work *work, const struct rival *rival)
{
    const tensord_tensor *output = output_of(work, rival);
    memset(output->data, 0x7f, tensord_bytes(output));
    struct runner runner;
    runner_open(&runner, work, rival);
    call(&runner);
    runner_close(&runner);
    return output->data;
}

static void check_results(const struct work *work)
{
    const struct row *row = work->row;
    size_t bytes = tensord_bytes(&work->output);
    void *expected = memcpy(allocate(bytes), run_once(work, row->reference), bytes);
    if (!work_agrees(work, run_once(work, NULL), expected))
        error(1, 0, "%s: tensord's result is wrong", row->name);
    for (int i = 0; i < MAX_RIVALS; i++) {
        const struct rival *rival = row->rivals[i];
        if (!rival_takes_part(rival) || rival == row->reference || rival->only_moves)
            continue;
        if (!work_agrees(work, run_once(work, rival), expected))
            error(1, 0, "%s: the result of %s is wrong", row->name, rival->name);
    }
    free(expected);
}

struct standings race(const struct work *work, double seconds, bool fresh)
{
    double deadline = omp_get_wtime() + seconds;
    check_results(work);
    end_threads();

    struct runner runners[1 + MAX_RIVALS];
    int count = 0;
    runner_open(&runners[count++], work, NULL);
    for (int i = 0; i < MAX_RIVALS; i++) {
        if (rival_takes_part(work->row->rivals[i]))
            runner_open(&runners[count++], work, work->row->rivals[i]);
    }

    int rounds = 0;
    for (; rounds < MIN_ROUNDS || (rounds < MAX_ROUNDS && omp_get_wtime() < deadline); rounds++) {
        for (int i = 0; i < count; i++)
            take_turn(&runners[i], rounds, seconds / PLANNED_ROUNDS / count, fresh);
    }

    struct standings standings = {.count = count - 1};
    for (int i = 1; i < count; i++) {
        double ratios[MAX_ROUNDS];
        for (int round = 0; round < rounds; round++)
            ratios[round] = runners[i].turns[round] / runners[0].turns[round];
        standings.rivals[i - 1] = (struct standing){
            runners[i].rival, median(runners[i].turns, rounds), median(ratios, rounds)};
        runner_close(&runners[i]);
    }
    standings.microseconds = median(runners[0].turns, rounds);
    standings.computing = median(runners[0].computing, rounds);
    return standings;
}
