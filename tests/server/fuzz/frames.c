/*
 * Sends the input to a real server, over a socket that has one buffer attached. The first byte
 * says how many bytes go in each write, and whether descriptors go with them.
 */
#include "daemon/server/connection.h"
#include "tests/server/fuzz/target.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A few bytes can ask for hours of work. After this many turns, the client hangs up. */
    MOST_TURNS = 40,
};

static struct server *server;
static int memfd;

static void start_server(void)
{
    struct options options = {.threads = 1, .limits.list_elements = 1000};
    options.limits.quotas[QUOTA_REQUEST_BYTES][SCOPE_CONNECTION] = 12 * 1024;
    options.limits.quotas[QUOTA_QUEUED_REQUESTS][SCOPE_CONNECTION] = 3;
    options.limits.quotas[QUOTA_DESCRIPTORS][SCOPE_CONNECTION] = 2;
    limits_complete(&options.limits, 8 << 20, 1024);
    struct td_error error;
    server = server_new(&options, &error);
    memfd = memfd_create("fuzz", MFD_ALLOW_SEALING);
    require(server && ftruncate(memfd, 4096) == 0 && fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK) == 0,
            "the server starts");
}

static void check_scanner(const uint8_t *data, size_t size)
{
    struct td_frame frame = {0};
    if (td_frame_scan(&frame, data, size, 0) != TD_FRAME_COMPLETE || frame.too_deep)
        return;
    msgpack_unpacked unpacked = {0};
    size_t length = 0;
    require(msgpack_unpack_next(&unpacked, (const char *)data, size, &length) > 0 &&
                length == td_frame_length(&frame),
            "the scanner agrees with msgpack-c");
    msgpack_unpacked_destroy(&unpacked);
}

static void send_bytes(int socket, const void *bytes, size_t length, bool with_descriptor)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof memfd)];
    } control = {.header = {CMSG_LEN(sizeof memfd), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &memfd, sizeof memfd);
    struct msghdr message = {
        .msg_iov = &(struct iovec){(void *)bytes, length},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = with_descriptor ? sizeof control : 0,
    };
    sendmsg(socket, &message, MSG_NOSIGNAL);
}

static void take_turn(int socket, msgpack_unpacker *replies)
{
    uv_run(&server->loop, UV_RUN_NOWAIT);
    require(msgpack_unpacker_reserve_buffer(replies, 16384), "there is memory");
    ssize_t received = read(socket, msgpack_unpacker_buffer(replies), 16384);
    msgpack_unpacker_buffer_consumed(replies, received > 0 ? (size_t)received : 0);

    msgpack_unpacked reply = {0};
    msgpack_unpack_return result;
    while ((result = msgpack_unpacker_next(replies, &reply)) == MSGPACK_UNPACK_SUCCESS) {
        require(reply.data.type == MSGPACK_OBJECT_ARRAY && reply.data.via.array.size == 4 &&
                    reply.data.via.array.ptr[0].via.u64 == 1,
                "a reply is [1, id, error, result]");
    }
    require(result == MSGPACK_UNPACK_CONTINUE, "replies are msgpack");
    msgpack_unpacked_destroy(&reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char attach[] = "\x94\x00\x00\xa6"
                                 "attach\x90";
    if (!server)
        start_server();
    if (size == 0)
        return 0;
    check_scanner(data + 1, size - 1);

    int sockets[2];
    msgpack_unpacker replies;
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) == 0 &&
                msgpack_unpacker_init(&replies, 32768),
            "there is a socket");
    server_admit(server, sockets[1], &(struct td_error){.code = TD_OK});
    send_bytes(sockets[0], attach, sizeof attach - 1, true);
    size_t step = size / (1 + data[0] % 16) + 1;
    for (size_t at = 1; at < size; at += step) {
        send_bytes(sockets[0], data + at, step < size - at ? step : size - at, data[0] >= 0xf0);
        take_turn(sockets[0], &replies);
    }
    shutdown(sockets[0], SHUT_WR);
    for (int turn = 0; turn < MOST_TURNS && !TAILQ_EMPTY(&server->connections); turn++)
        take_turn(sockets[0], &replies);

    close(sockets[0]);
    msgpack_unpacker_destroy(&replies);
    while (!TAILQ_EMPTY(&server->connections))
        uv_run(&server->loop, UV_RUN_NOWAIT);
    for (int quota = 0; quota < QUOTA_COUNT; quota++)
        require(server->total.used[quota] == 0, "every charge is refunded");
    return 0;
}
