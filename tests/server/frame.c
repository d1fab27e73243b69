/* The scanner against msgpack-c's own packer. */
#include "proto/frame.h"

#include <criterion/criterion.h>
#include <msgpack.h>

static const char filler[70000];

/* An array that holds every format of the specification. */
static void pack_every_format(msgpack_packer *packer)
{
    static const size_t lengths[] = {0, 1, 2, 4, 8, 16, 31, 32, 256, sizeof filler};
    static const int64_t integers[] = {5,  200,  300,  70000,  INT64_MAX,
                                       -5, -100, -300, -70000, INT64_MIN};
    msgpack_pack_array(packer, 10 * 6 + 5);
    for (int index = 0; index < 10; index++) {
        size_t length = lengths[index];
        msgpack_pack_int64(packer, integers[index]);
        msgpack_pack_str_with_body(packer, filler, length);
        msgpack_pack_bin_with_body(packer, filler, length);
        msgpack_pack_ext_with_body(packer, filler, length, 1);
        msgpack_pack_array(packer, length);
        msgpack_pack_bin_body(packer, filler, length);
        msgpack_pack_map(packer, length);
        msgpack_pack_bin_body(packer, filler, length);
        msgpack_pack_bin_body(packer, filler, length);
    }
    msgpack_pack_nil(packer);
    msgpack_pack_true(packer);
    msgpack_pack_false(packer);
    msgpack_pack_float(packer, 1);
    msgpack_pack_double(packer, 1);
}

Test(frame, ends_at_the_last_byte_and_never_overestimates)
{
    msgpack_sbuffer message = {0};
    pack_every_format(&(msgpack_packer){&message, msgpack_sbuffer_write});

    struct td_frame frame = {0};
    size_t length = 0;
    while (length < message.size && td_frame_length(&frame) <= message.size &&
           td_frame_scan(&frame, message.data, length, 0) == TD_FRAME_PARTIAL)
        length++;
    cr_expect_eq(length, message.size);
    cr_expect_eq(td_frame_scan(&frame, message.data, length, 0), TD_FRAME_COMPLETE);
    cr_expect_eq(td_frame_length(&frame), message.size);
    cr_expect_not(frame.too_deep);
    msgpack_sbuffer_destroy(&message);
}

Test(frame, depth_is_limited_at_n_plus_one)
{
    for (size_t depth = TD_FRAME_MAX_DEPTH; depth <= TD_FRAME_MAX_DEPTH + 1; depth++) {
        char message[TD_FRAME_MAX_DEPTH + 2] = {0};
        memset(message, 0x91, depth);
        struct td_frame frame = {0};
        cr_expect_eq(td_frame_scan(&frame, message, sizeof message, 0), TD_FRAME_COMPLETE);
        cr_expect_eq(td_frame_length(&frame), depth + 1);
        cr_expect_eq(frame.too_deep, depth > TD_FRAME_MAX_DEPTH);
    }
}

Test(frame, an_envelope_may_use_wide_and_signed_formats)
{
    static const char message[] = "\xdc\x00\x04\xd0\x00\xd1\x01\x00\xc4\x03run\x90";
    struct td_envelope envelope = td_frame_envelope(message, sizeof message - 1);
    cr_expect(envelope.is_request);
    cr_expect_eq(envelope.id, 256);
    cr_expect(td_text_is(envelope.method, "run"));
    cr_expect_eq(envelope.params_offset, sizeof message - 2);
}
