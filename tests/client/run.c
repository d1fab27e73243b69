/* Describing tensors, running and planning. */
#include "tests/client/fixture.h"

#include <malloc.h>
#include <string.h>

CLIENT_TEST(run, mixes_shared_and_ordinary_memory_in_place)
{
    float *frame = shared_floats(6);
    memcpy(frame, (float[]){2, -2, 3, -3, 4, 5}, 6 * sizeof *frame);
    const float gain[3] = {0.5f, 1, 2};
    tensord_tensor in[] = {TENSORD_F32("x", frame, 3, 1, 2), TENSORD_F32("g", gain, 3, 1, 1)};
    tensord_tensor out[] = {TENSORD_F32("y", frame, 3, 1, 2)};
    REQUIRE_OK(tensord_run(td, "y = relu(x * g)", in, 2, out, 1));
    require_floats(frame, (float[]){1, 0, 3, 0, 8, 10}, 6);
    cr_assert_gt(tensord_compute_ns(td), 0);
}

CLIENT_TEST(run, takes_every_dtype_and_rank_0)
{
    tensord_tensor in[] = {
        TENSORD_I32("a", &(int32_t){-100000}), TENSORD_I16("b", &(int16_t){-20000}),
        TENSORD_U16("c", &(uint16_t){40000}),  TENSORD_I8("d", &(int8_t){-100}),
        TENSORD_U8("e", &(uint8_t){200}),
    };
    int32_t sum = 0;
    tensord_tensor out = TENSORD_I32("out", &sum);
    REQUIRE_OK(tensord_run(td, "a + b + c + d + e", in, 5, &out, 1));
    cr_assert_eq(sum, -79900);
}

CLIENT_TEST(run, bare_inputs_index_and_broadcast)
{
    const float x[] = {0, 1, 2, 3, 4};
    const double offsets[2][2] = {{10, 20}, {30, 40}};
    float y[4];
    for (int start = 0; start < 3; start++) {
        tensord_tensor in[] = {TENSORD_F32("x", x, 5), TENSORD_NUMBER("i", start),
                               TENSORD_LIST("o", &offsets[0][0], 2, 2)};
        tensord_tensor out = TENSORD_F32("y", y, 2, 2);
        REQUIRE_OK(tensord_run(td, "y = x[i:i + 2] + o", in, 3, &out, 1));
        float first = (float)start;
        require_floats(y, (float[]){first + 10, first + 21, first + 30, first + 41}, 4);
    }
}

CLIENT_TEST(run, empty_tensors_need_no_data)
{
    REQUIRE_OK(increment(NULL, NULL, 0));
}

CLIENT_TEST(run, a_refusal_changes_nothing_and_keeps_the_connection)
{
    float *shared = shared_floats(2);
    float ordinary[3] = {7, 7, 7};
    tensord_tensor in = TENSORD_F32("x", ((float[]){1, 2}), 2);
    tensord_tensor out[] = {TENSORD_F32("y", shared, 2), TENSORD_F32("z", ordinary, 3)};
    REQUIRE_STATUS(tensord_run(td, "y = x + 1; z = x", &in, 1, out, 2), TENSORD_BAD_SHAPE);
    require_floats(shared, (float[]){0, 0}, 2);
    require_floats(ordinary, (float[]){7, 7, 7}, 3);

    REQUIRE_STATUS(tensord_run(td, "y = x + w", &in, 1, out, 1), TENSORD_BAD_PROGRAM);
    tensord_free(td, shared);
    require_error_has("1:9:");
    cr_assert_eq(tensord_error_status(td), TENSORD_BAD_PROGRAM);
    REQUIRE_OK(increment(ordinary, ordinary, 3));
}

static void require_refused(tensord_tensor input, tensord_status status, const char *part)
{
    REQUIRE_STATUS(tensord_run(td, "x + 1", &input, 1, NULL, 0), status);
    require_error_has(part);
}

CLIENT_TEST(run, refuses_wrong_descriptions)
{
    float x = 0;
    require_refused(TENSORD_F32(NULL, &x), TENSORD_BAD_REQUEST, "name");
    require_refused(TENSORD_F32("x", NULL, 1), TENSORD_BAD_BUFFER, "NULL");
    require_refused(TENSORD_LIST("x", NULL, 1), TENSORD_BAD_BUFFER, "NULL");
    require_refused(TENSORD_F32("x", &x, -1), TENSORD_BAD_SHAPE, "[-1]");
    require_refused(TENSORD_F32("x", &x, 65536, 65536), TENSORD_BAD_SHAPE, "65536");
    require_refused(TENSORD_F32("x", &x, 1, 1, 1, 1, 1, 1, 1), TENSORD_BAD_SHAPE, "rank");
    require_refused(TENSORD_LIST("x", NULL, 1 << 30, 0), TENSORD_LIMIT, "too long");
    require_refused(tensord_describe("x", 17, &x, 0, NULL), TENSORD_BAD_TYPE, "17");
    require_refused(tensord_strided(TENSORD_F32("x", &x, 3), (int64_t[]){INT64_MAX / 2}),
                    TENSORD_BAD_BUFFER, "spans");
    require_refused(TENSORD_F32("x", shared_floats(4), 5), TENSORD_BAD_BUFFER, "x");

    tensord_tensor bare = TENSORD_NUMBER("out", 1);
    REQUIRE_STATUS(tensord_run(td, "1", NULL, 0, &bare, 1), TENSORD_BAD_TYPE);
    REQUIRE_STATUS(tensord_run(td, "1", &bare, 65, NULL, 0), TENSORD_LIMIT);
    REQUIRE_STATUS(tensord_run(td, NULL, NULL, 0, NULL, 0), TENSORD_BAD_REQUEST);
}

CLIENT_TEST(run, plans_without_data)
{
    tensord_tensor in[] = {TENSORD_U8("x", NULL, 2160, 3840, 3), TENSORD_NUMBER("n", 5)};
    tensord_tensor out[] = {TENSORD_OUTPUT("z"), TENSORD_OUTPUT("y")};
    REQUIRE_OK(tensord_plan(td, "y = x / 255; z = x[0, :n]", in, 2, out, 2));
    cr_assert(out[0].dtype == TENSORD_DTYPE_U8 && out[0].rank == 2 && out[0].shape[0] == 5);
    cr_assert_eq(tensord_bytes(&out[1]), 2160 * 3840 * 3 * sizeof(float));

    tensord_tensor last = TENSORD_OUTPUT(NULL);
    REQUIRE_OK(tensord_plan(td, "a = x * 2; b = relu(a - n)", in, 2, &last, 1));
    cr_assert_str_eq(last.name, "b");
    const char *passes = tensord_passes(td);
    cr_assert_eq(strchr(passes, '\n'), passes + strlen(passes) - 1, "not one pass: %s", passes);
}

CLIENT_TEST(run, a_long_series_keeps_no_memory)
{
    /* Each series is long enough to pass through the whole receive buffer. */
    float y = 0;
    for (int i = 0; i < 1000; i++)
        REQUIRE_OK(increment(&y, &y, 1));
    struct mallinfo2 before = mallinfo2();
    for (int i = 0; i < 1000; i++)
        REQUIRE_OK(increment(&y, &y, 1));
    struct mallinfo2 after = mallinfo2();
    cr_assert_eq(y, 2000);
    cr_assert_leq(after.uordblks, before.uordblks);
}

CLIENT_TEST(run, raw_calls_pass_messagepack)
{
    const void *result;
    size_t size;
    REQUIRE_OK(tensord_call(td, "cancel", "\x91\x63", 2, &result, &size));
    cr_assert(size == 1 && memcmp(result, "\xc2", 1) == 0);
    REQUIRE_STATUS(tensord_call(td, "frobnicate", NULL, 0, NULL, NULL), TENSORD_UNKNOWN_METHOD);
    REQUIRE_STATUS(tensord_call(td, "cancel", "\x92\x63", 2, NULL, NULL), TENSORD_BAD_REQUEST);
    REQUIRE_STATUS(tensord_call(td, "hello", "\x90\x90", 2, NULL, NULL), TENSORD_BAD_REQUEST);
    REQUIRE_OK(tensord_call(td, "hello", NULL, 0, &result, &size));
    cr_assert_not_null(memmem(result, size, "threads\x02", 8));
}
