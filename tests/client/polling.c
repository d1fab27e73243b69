/* Polling for replies, beside a thread that keeps the core whenever it is given it. */
#include "tests/client/fixture.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

static bool is_crowded;
static int yields;

/* The library finds this one before libc's. */
int sched_yield(void)
{
    if (!is_crowded)
        return 0;
    yields++;
    return usleep(2000);
}

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

CLIENT_TEST(polling, stops_for_a_tenth_of_a_second_each_time_that_it_loses_the_core)
{
    float *x = shared_floats(1);
    is_crowded = true;
    double start = now_seconds();
    for (int i = 0; i < 1000; i++)
        REQUIRE_OK(increment(x, x, 1));
    cr_assert_leq(yields, 1 + (int)((now_seconds() - start) / 0.1));
    cr_assert_eq(*x, 1000);
}
