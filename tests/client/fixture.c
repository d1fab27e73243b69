#include "tests/client/fixture.h"

#include <glob.h>
#include <string.h>

struct private_daemon server;
tensord *td;

static int descriptors_at_start;

int open_descriptors(void)
{
    glob_t found;
    cr_assert_eq(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &found), 0);
    int count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}

static void start(const char *flags)
{
    cr_assert(private_daemon_start(&server, flags));
    td = tensord_connect(server.socket);
    cr_assert_not_null(td);
}

static void stop(void)
{
    tensord_close(td);
    td = NULL;
    cr_assert(private_daemon_stop(&server));
}

void fixture_start(void)
{
    descriptors_at_start = open_descriptors();
    start("--threads 2");
}

void fixture_restart_with(const char *flags)
{
    stop();
    start(flags);
}

void fixture_finish(void)
{
    stop();
    cr_assert_eq(open_descriptors(), descriptors_at_start, "a descriptor leaked");
}

void require_status(tensord_status got, tensord_status expected, const char *call, int line)
{
    /* Criterion reports each passing assertion to its parent, which is slow in a loop. */
    if (got != expected)
        cr_assert_fail("line %d: %s gave %s, not %s: %s", line, call, tensord_status_name(got),
                       tensord_status_name(expected), tensord_error(td));
}

void require_error_has(const char *part)
{
    cr_assert_not_null(strstr(tensord_error(td), part), "no \"%s\" in \"%s\"", part,
                       tensord_error(td));
}

void require_floats(const float *got, const float *expected, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (got[i] != expected[i])
            cr_assert_fail("element %zu is %g, not %g", i, got[i], expected[i]);
    }
}

float *shared_floats(size_t count)
{
    float *floats = tensord_alloc(td, count * sizeof *floats);
    cr_assert_not_null(floats, "%s", tensord_error(td));
    return floats;
}

tensord_status increment(const float *x, float *y, int64_t count)
{
    tensord_tensor in = TENSORD_F32("x", x, count);
    tensord_tensor out = TENSORD_F32("y", NULL, count);
    out.data = y;
    return tensord_run(td, "y = x + 1", &in, 1, &out, 1);
}

tensord_job submit_increment(const float *x, float *y, int64_t count)
{
    tensord_tensor in = TENSORD_F32("x", x, count);
    tensord_tensor out = TENSORD_F32("y", NULL, count);
    out.data = y;
    tensord_job job = 0;
    REQUIRE_OK(tensord_submit(td, "y = x + 1", &in, 1, &out, 1, &job));
    return job;
}

tensord_job submit_endless(void)
{
    enum {
        SIDE = 1024,
        TAPS = 181,
        FILTERS = 40,
    };
    float *x = shared_floats(SIDE * SIDE);
    float *weights = shared_floats(TAPS * TAPS);
    for (int i = 0; i < TAPS * TAPS; i++)
        weights[i] = (float)(1 + i % 7);
    char program[32 * FILTERS];
    char *end = program;
    for (int i = 0; i < FILTERS; i++)
        end = stpcpy(end, "x = filter2d(x, w)\n");

    tensord_tensor in[] = {TENSORD_F32("x", x, SIDE, SIDE), TENSORD_F32("w", weights, TAPS, TAPS)};
    tensord_job job = 0;
    REQUIRE_OK(tensord_submit(td, program, in, 2, in, 1, &job));
    return job;
}
