/* Each test has its own daemon and a connection to it, and fails if it leaks a descriptor. */
#pragma once

#include "tests/support/daemon.h"

#include <criterion/criterion.h>
#include <tensord.h>

extern struct private_daemon server;
extern tensord *td;

void fixture_start(void);
/* For a test that needs other flags: replaces the daemon and the connection. */
void fixture_restart_with(const char *flags);

/* Criterion ignores a failed assertion in a suite's teardown, so each test ends with this. */
void fixture_finish(void);

#define CLIENT_TEST(suite, name)      \
    static void suite##_##name(void); \
    Test(suite, name, .timeout = 120) \
    {                                 \
        fixture_start();              \
        suite##_##name();             \
        fixture_finish();             \
    }                                 \
    static void suite##_##name(void)

#define REQUIRE_STATUS(call, expected) require_status(call, expected, #call, __LINE__)
#define REQUIRE_OK(call) REQUIRE_STATUS(call, TENSORD_OK)
void require_status(tensord_status got, tensord_status expected, const char *call, int line);
void require_error_has(const char *part);
void require_floats(const float *got, const float *expected, size_t count);

float *shared_floats(size_t count);
int open_descriptors(void);

/* y = x + 1, on `count` floats anywhere. */
tensord_status increment(const float *x, float *y, int64_t count);
tensord_job submit_increment(const float *x, float *y, int64_t count);

/* A run that would take over a trillion multiplications, on little memory. */
tensord_job submit_endless(void);
