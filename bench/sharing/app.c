/*
 * One app of the sharing benchmark, which run.py starts and reads.
 *
 * It prepares, prints "ready", and reads a line with the times at which to start and to stop. It
 * then does its work once in each period, or without pause if that is 0, and prints a line with the
 * processor time used, a checksum of the result, and each frame's latency. It stays, so that its
 * memory can be measured, until its input ends.
 */
#include "bench/sharing/work.h"
#include "daemon/pool/clock.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    MOST_FRAMES = 1 << 20,
};

static struct work gamma_work(int64_t height, int64_t width)
{
    return (struct work){"y = clip(pow(0.9 * x + 0.05, 2.2), 0, 1)",
                         1,
                         {TENSORD_F32("x", NULL, 3, height, width)},
                         TENSORD_F32("y", NULL, 3, height, width)};
}

static struct work residual_work(int64_t channels, int64_t side)
{
    return (struct work){
        "y = relu(x * g + b + r)",
        4,
        {TENSORD_F32("x", NULL, channels, side, side), TENSORD_F32("g", NULL, channels, 1, 1),
         TENSORD_F32("b", NULL, channels, 1, 1), TENSORD_F32("r", NULL, channels, side, side)},
        TENSORD_F32("y", NULL, channels, side, side)};
}

static struct work find_work(const char *name)
{
    if (strcmp(name, "tiny") == 0)
        return (struct work){
            "y = relu(x)", 1, {TENSORD_F32("x", NULL, 16)}, TENSORD_F32("y", NULL, 16)};
    if (strcmp(name, "gamma") == 0)
        return gamma_work(480, 640);
    if (strcmp(name, "large-gamma") == 0)
        return gamma_work(1080, 1920);
    if (strcmp(name, "residual") == 0)
        return residual_work(64, 112);
    if (strcmp(name, "small-residual") == 0)
        return residual_work(64, 56);
    if (strcmp(name, "large-residual") == 0)
        return residual_work(64, 320);
    if (strcmp(name, "pooling") != 0)
        errx(EXIT_FAILURE, "unknown work '%s'", name);
    return (struct work){"y = maxpool(x, 3, stride=2, pad=1, layout='chw')",
                         1,
                         {TENSORD_I8("x", NULL, 64, 224, 224)},
                         TENSORD_I8("y", NULL, 64, 112, 112)};
}

static const struct backend *find_backend(const char *name)
{
    static const struct backend *const backends[] = {&shared_backend, &pipelined_backend,
                                                     &private_backend, &echo_backend};
    for (int index = 0; index < 4; index++) {
        if (strcmp(name, backends[index]->name) == 0)
            return backends[index];
    }
    errx(EXIT_FAILURE, "unknown backend '%s'", name);
}

static void fill(const tensord_tensor *tensor)
{
    uint32_t state = 1;
    size_t size = tensor->dtype == TENSORD_DTYPE_F32 ? sizeof(float) : 1;
    size_t count = tensord_bytes(tensor) / size;
    for (size_t index = 0; index < count; index++) {
        state = state * 1664525 + 1013904223;
        if (size == 1)
            ((uint8_t *)tensor->data)[index] = (uint8_t)(state >> 24);
        else
            ((float *)tensor->data)[index] = (float)state * 0x1p-32F;
    }
}

static uint32_t checksum(const tensord_tensor *tensor)
{
    uint32_t sum = 0;
    size_t size = tensord_bytes(tensor);
    for (size_t index = 0; index < size; index++)
        sum = sum * 31 + ((const uint8_t *)tensor->data)[index];
    return sum;
}

static void sleep_until(int64_t time)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)}, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(EXIT_FAILURE, "usage: app BACKEND WORK PERIOD_NS");
    const struct backend *backend = find_backend(argv[1]);
    struct work work = find_work(argv[2]);
    int64_t period = strtoll(argv[3], NULL, 10);
    prctl(PR_SET_TIMERSLACK, 1);
    backend->prepare(&work);
    for (size_t index = 0; index < work.input_count; index++)
        fill(&work.inputs[index]);
    backend->run(&work);
    uint32_t sum = checksum(&work.output);
    puts("ready");
    fflush(stdout);

    int64_t start;
    int64_t end;
    if (scanf("%" SCNd64 " %" SCNd64, &start, &end) != 2)
        return EXIT_FAILURE;
    sleep_until(start);
    static int64_t latencies[MOST_FRAMES];
    int frames = 0;
    int64_t processor_time = -clock_read(CLOCK_PROCESS_CPUTIME_ID);
    /* A paced frame is timed from when it was due, so that waiting for a core counts. */
    for (int64_t due = start; due < end && frames < MOST_FRAMES; frames++) {
        if (period)
            sleep_until(due);
        backend->run(&work);
        int64_t now = clock_now();
        latencies[frames] = now - due;
        due = period ? due + period : now;
        /* A camera drops the frames that the app is too late for. */
        while (period && due + period < now)
            due += period;
    }
    processor_time += clock_read(CLOCK_PROCESS_CPUTIME_ID);

    printf("%" PRId64 " %" PRIu32, processor_time, sum);
    for (int frame = 0; frame < frames; frame++)
        printf(" %" PRId64, latencies[frame]);
    puts("");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return EXIT_SUCCESS;
}
