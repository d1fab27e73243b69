/* Connecting, settings, restarts, fork() and threads. */
#include "tests/client/fixture.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool stats_mention(const char *text)
{
    const void *stats;
    size_t size;
    REQUIRE_OK(tensord_call(td, "stats", NULL, 0, &stats, &size));
    return memmem(stats, size, text, strlen(text)) != NULL;
}

CLIENT_TEST(handle, finds_the_socket_in_the_environment)
{
    setenv("TENSORD_SOCKET", server.socket, 1);
    tensord *other = tensord_connect(NULL);
    cr_assert_not_null(other);
    tensord_close(other);
}

CLIENT_TEST(handle, a_failed_connect_is_safe_to_use)
{
    cr_assert(private_daemon_end(&server, SIGTERM));
    tensord *none = tensord_connect(server.socket);
    cr_assert(none == NULL && errno == ENOENT);
    cr_assert_null(tensord_alloc(none, 1));
    REQUIRE_STATUS(tensord_run(none, "1", NULL, 0, NULL, 0), TENSORD_DISCONNECTED);
    cr_assert_not_null(strstr(tensord_error(none), "not connected"));
    tensord_close(none);
}

CLIENT_TEST(handle, reports_why_the_daemon_refuses_a_connection)
{
    fixture_restart_with("--limit user_connections=1");
    tensord *other = tensord_new(server.socket);
    for (int attempt = 0; attempt < 20; attempt++) {
        REQUIRE_STATUS(tensord_open(other), TENSORD_LIMIT);
        cr_assert_not_null(strstr(tensord_error(other), "user_connections"));
    }
    tensord_close(other);
}

CLIENT_TEST(handle, carries_on_after_a_message_that_is_too_large)
{
    enum {
        COUNT = 200000
    };
    fixture_restart_with("--limit message_bytes=64K");
    static double numbers[COUNT];
    float *x = shared_floats(1);
    tensord_job pending = submit_endless();
    tensord_tensor list = TENSORD_LIST("x", numbers, COUNT);
    REQUIRE_STATUS(tensord_run(td, "x", &list, 1, NULL, 0), TENSORD_LIMIT);
    require_error_has("message_bytes");
    REQUIRE_OK(tensord_cancel(td, pending));
    REQUIRE_STATUS(tensord_wait(td, pending, -1), TENSORD_CANCELLED);
    REQUIRE_OK(increment(x, x, 1));
}

CLIENT_TEST(handle, keeps_memory_and_settings_across_restarts)
{
    REQUIRE_OK(tensord_set_name(td, "door-camera"));
    REQUIRE_OK(tensord_set_priority(td, TENSORD_PRIORITY_HIGH));
    char long_name[66] = {0};
    REQUIRE_STATUS(tensord_set_name(td, memset(long_name, 'n', 65)), TENSORD_BAD_REQUEST);
    float *first = shared_floats(1);
    float *second = shared_floats(1);
    float ordinary = 0;
    *first = 100;
    for (int round = 1; round <= 4; round++) {
        cr_assert(stats_mention("door-camera") && stats_mention("high"));
        private_daemon_end(&server, round % 2 ? SIGKILL : SIGTERM);
        cr_assert(private_daemon_restart(&server));
        /* These come first, so that the old buffers' ids now mean other memory. */
        if (round > 2)
            shared_floats(1);
        REQUIRE_OK(increment(&ordinary, second, 1));
        REQUIRE_OK(increment(second, &ordinary, 1));
        REQUIRE_OK(increment(first, first, 1));
    }
    cr_assert(*first == 104 && *second == 7 && ordinary == 8);
}

CLIENT_TEST(handle, never_replays_a_request_in_flight)
{
    float *x = shared_floats(1);
    tensord_job answered = submit_increment(x, x, 1);
    tensord_job running = submit_endless();
    tensord_job queued = submit_increment(x, x, 1);
    REQUIRE_OK(tensord_wait(td, answered, -1));
    private_daemon_end(&server, SIGKILL);

    REQUIRE_STATUS(increment(x, x, 1), TENSORD_DISCONNECTED);
    require_error_has(server.socket);
    cr_assert(private_daemon_restart(&server));
    REQUIRE_OK(increment(x, x, 1));
    REQUIRE_STATUS(tensord_wait(td, running, 0), TENSORD_DISCONNECTED);
    REQUIRE_STATUS(tensord_wait(td, queued, 0), TENSORD_DISCONNECTED);
    require_error_has("not answered");
    cr_assert_eq(*x, 2);
}

CLIENT_TEST(handle, a_child_may_close_what_it_inherits)
{
    float *x = shared_floats(1);
    cr_assert_geq(tensord_fd(td), 0);
    pid_t child = fork();
    if (child == 0) {
        tensord_close(td);
        td = tensord_connect(server.socket);
        float y = 1;
        _exit(increment(&y, &y, 1) == TENSORD_OK && y == 2 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    cr_assert_eq(status, 0);
    REQUIRE_OK(increment(x, x, 1));
    cr_assert_eq(*x, 1);
}

static void *count_to_300(void *counter)
{
    tensord *own = tensord_connect(server.socket);
    tensord_tensor x = TENSORD_F32("x", counter);
    for (int i = 0; i < 300; i++)
        tensord_run(own, "x = x + 1", &x, 1, &x, 1);
    tensord_close(own);
    return NULL;
}

CLIENT_TEST(handle, threads_with_their_own_handles_do_not_meet)
{
    float counters[] = {0, 1000, 2000, 3000};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, count_to_300, &counters[i]), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    require_floats(counters, (float[]){300, 1300, 2300, 3300}, 4);
}
