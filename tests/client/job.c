/* Submitting, waiting, cancelling and polling. */
#include "tests/client/fixture.h"

#include <poll.h>
#include <signal.h>
#include <sys/time.h>

static bool is_readable(int timeout_ms)
{
    return poll(&(struct pollfd){tensord_fd(td), POLLIN, 0}, 1, timeout_ms) == 1;
}

CLIENT_TEST(job, a_pipeline_deeper_than_every_queue_does_not_deadlock)
{
    enum {
        DEPTH = 20000
    };
    fixture_restart_with("--limit connection_reply_bytes=4K");
    static tensord_job jobs[DEPTH];
    float *x = shared_floats(1);
    for (int i = 0; i < DEPTH; i++)
        jobs[i] = submit_increment(x, x, 1);
    for (int i = DEPTH - 1; i >= 0; i--)
        REQUIRE_OK(tensord_wait(td, jobs[i], -1));
    cr_assert_eq(*x, DEPTH);
}

CLIENT_TEST(job, runs_on_ordinary_memory_take_effect_in_order)
{
    float values[3] = {0};
    tensord_job jobs[99];
    for (int i = 0; i < 99; i++)
        jobs[i] = submit_increment(&values[i % 3], &values[(i + 1) % 3], 1);
    for (int i = 0; i < 99; i++)
        REQUIRE_OK(tensord_wait(td, jobs[i], -1));
    require_floats(values, (float[]){99, 97, 98}, 3);
}

CLIENT_TEST(job, an_ordinary_input_is_copied_when_it_is_submitted)
{
    float x = 1;
    float y[2];
    tensord_job first = submit_increment(&x, &y[0], 1);
    x = 10;
    tensord_job second = submit_increment(&x, &y[1], 1);
    REQUIRE_OK(tensord_wait(td, second, -1));
    REQUIRE_OK(tensord_wait(td, first, 0));
    require_floats(y, (float[]){2, 11}, 2);
}

CLIENT_TEST(job, is_waited_for_once)
{
    float *x = shared_floats(1);
    tensord_job stale = submit_increment(x, x, 1);
    REQUIRE_OK(tensord_wait(td, stale, -1));
    tensord_job fresh = submit_increment(x, x, 1);
    REQUIRE_STATUS(tensord_wait(td, stale, -1), TENSORD_BAD_REQUEST);
    REQUIRE_STATUS(tensord_cancel(td, stale), TENSORD_BAD_REQUEST);
    REQUIRE_STATUS(tensord_wait(td, 0, -1), TENSORD_BAD_REQUEST);
    REQUIRE_OK(tensord_wait(td, fresh, -1));
}

CLIENT_TEST(job, each_keeps_its_own_error)
{
    tensord_job jobs[2];
    REQUIRE_OK(tensord_submit(td, "apple", NULL, 0, NULL, 0, &jobs[0]));
    REQUIRE_OK(tensord_submit(td, "pear", NULL, 0, NULL, 0, &jobs[1]));
    REQUIRE_STATUS(tensord_wait(td, jobs[1], -1), TENSORD_BAD_PROGRAM);
    require_error_has("pear");
    REQUIRE_STATUS(tensord_wait(td, jobs[0], -1), TENSORD_BAD_PROGRAM);
    require_error_has("apple");
}

CLIENT_TEST(job, cancels_running_and_queued_work)
{
    float y[2] = {0};
    tensord_job running = submit_endless();
    tensord_job queued = submit_increment(&(float){1}, &y[0], 1);
    tensord_job kept = submit_increment(&(float){2}, &y[1], 1);
    REQUIRE_STATUS(tensord_wait(td, running, 5), TENSORD_PENDING);
    REQUIRE_OK(tensord_cancel(td, queued));
    REQUIRE_STATUS(tensord_wait(td, queued, -1), TENSORD_CANCELLED);
    REQUIRE_OK(tensord_cancel(td, running));
    REQUIRE_STATUS(tensord_wait(td, running, -1), TENSORD_CANCELLED);
    REQUIRE_OK(tensord_wait(td, kept, 60000));
    require_floats(y, (float[]){0, 3}, 2);
}

CLIENT_TEST(job, times_out)
{
    tensord_set_timeout(td, 5);
    REQUIRE_STATUS(tensord_wait(td, submit_endless(), -1), TENSORD_TIMEOUT);
}

CLIENT_TEST(job, outlives_the_memory_that_the_app_frees)
{
    float *x = shared_floats(1);
    float *y = shared_floats(1);
    *x = 41;
    tensord_job blocker = submit_endless();
    tensord_job job = submit_increment(x, y, 1);
    tensord_free(td, x);
    REQUIRE_OK(tensord_cancel(td, blocker));
    REQUIRE_OK(tensord_wait(td, job, -1));
    cr_assert_eq(*y, 42);
}

CLIENT_TEST(job, the_descriptor_is_readable_while_a_job_is_finished)
{
    float *x = shared_floats(1);
    cr_assert_not(is_readable(0));
    tensord_job job = submit_increment(x, x, 1);
    cr_assert(is_readable(-1));
    cr_assert_eq(tensord_finished(td), job);
    REQUIRE_OK(tensord_wait(td, job, 0));
    cr_assert_not(is_readable(0));

    /* The synchronous run reads the job's reply, so the socket itself has nothing left. */
    job = submit_increment(x, x, 1);
    REQUIRE_OK(increment(x, x, 1));
    cr_assert(is_readable(0));
    cr_assert_eq(tensord_finished(td), job);
    REQUIRE_OK(tensord_wait(td, job, 0));
    cr_assert_eq(tensord_finished(td), 0);
    cr_assert_not(is_readable(0));
}

CLIENT_TEST(job, the_descriptor_survives_a_restart)
{
    int fd = tensord_fd(td);
    tensord_job lost = submit_endless();
    private_daemon_end(&server, SIGKILL);
    cr_assert(is_readable(-1));
    cr_assert_eq(tensord_finished(td), lost);
    REQUIRE_STATUS(tensord_wait(td, lost, 0), TENSORD_DISCONNECTED);
    cr_assert_not(is_readable(0));

    cr_assert(private_daemon_restart(&server));
    float x = 0;
    tensord_job job = submit_increment(&x, &x, 1);
    cr_assert(tensord_fd(td) == fd && is_readable(-1));
    cr_assert_eq(tensord_finished(td), job);
}

static void ignore(int number)
{
    (void)number;
}

CLIENT_TEST(job, signals_interrupt_nothing)
{
    const int count = 4 * 1024 * 1024;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    float *x = tensord_alloc(td, count * sizeof *x);
    int failures = 0;
    for (int round = 0; round < 10; round++)
        failures += increment(x, x, count) != TENSORD_OK;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    cr_assert_eq(failures, 0, "%s", tensord_error(td));
    cr_assert_eq(x[count - 1], 10);
}
