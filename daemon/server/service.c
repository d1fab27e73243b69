#include "daemon/server/service.h"

#include "daemon/server/connection.h"
#include "daemon/server/listener.h"
#include "daemon/server/log.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    /* Few, so that a flood of connections leaves the loop to those who have one. */
    ACCEPTS_PER_TURN = 4,
    /* For clients to read their last replies, and again for what they held to be released. */
    PARTING_MS = 200,
};

/* The steps of stopping. Each begins when the one before has run out of time. */
enum stage {
    STAGE_SERVING,
    STAGE_DRAINING,
    STAGE_ABORTING,
    STAGE_HANGING_UP,
    STAGE_GIVEN_UP,
};

struct service {
    struct server *server;
    struct listener listener;
    uv_poll_t arrivals;
    bool has_arrivals;
    uv_signal_t signals[2];
    uv_timer_t watchdog;
    enum stage stage;
    uv_timer_t stage_timer;
};

static void on_arrivals(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct service *service = poll->data;
    service->has_arrivals = true;
}

/* After the turn, so that a client that has just closed one connection has its place back. */
static void accept_clients(struct service *service)
{
    service->has_arrivals = false;
    for (int count = 0; count < ACCEPTS_PER_TURN; count++) {
        struct td_error refusal = {.code = TD_OK};
        int socket = listener_accept(&service->listener, &refusal);
        if (socket >= 0) {
            server_admit(service->server, socket, &refusal);
            continue;
        }
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            /* Trying again at once would spin. The next tick resumes. */
            log_limited("cannot accept a connection: %s", strerror(errno));
            uv_poll_stop(&service->arrivals);
            server_note_activity(service->server);
        }
        return;
    }
}

static void after_turn(void *context)
{
    struct service *service = context;
    if (service->stage == STAGE_SERVING && service->has_arrivals)
        accept_clients(service);
    else if (service->stage != STAGE_SERVING && TAILQ_EMPTY(&service->server->connections))
        uv_stop(&service->server->loop);
}

static void report_status(const struct server *server, const char *state)
{
    sd_notifyf(0,
               "%sSTATUS=%" PRIu64 " clients, %" PRIu64 " runs done, %" PRIu64 " queued, %" PRIu64
               " MiB mapped; %d threads, %s",
               state, server->total.used[QUOTA_CONNECTIONS], server->tally.runs,
               server->total.used[QUOTA_QUEUED_REQUESTS],
               server->total.used[QUOTA_MAPPED_BYTES] >> 20, pool_threads(server->pool),
               engine_isa(server->engine));
}

static void on_tick(void *context)
{
    struct service *service = context;
    if (service->stage != STAGE_SERVING)
        return;
    report_status(service->server, "");
    if (!uv_is_active((uv_handle_t *)&service->arrivals))
        uv_poll_start(&service->arrivals, UV_READABLE, on_arrivals);
}

/* If it is thread 0 that is stuck, this is never called. */
static void on_watchdog(uv_timer_t *timer)
{
    struct service *service = timer->data;
    if (pool_is_stuck(service->server->pool))
        log_line(LOG_ERR, "a thread is stuck in a tile: withholding the watchdog's ping");
    else
        sd_notify(0, "WATCHDOG=1");
}

static void begin_draining(struct service *service)
{
    struct server *server = service->server;
    log_line(LOG_INFO, "stopping, with %" PRIu64 " runs to finish",
             server->total.used[QUOTA_QUEUED_REQUESTS]);
    sd_notify(0, "STOPPING=1\nSTATUS=Finishing the work that was accepted");
    server->is_stopping = true;
    uv_close((uv_handle_t *)&service->arrivals, NULL);
    listener_close(&service->listener);
}

static void next_stage(uv_timer_t *timer)
{
    struct service *service = timer->data;
    struct server *server = service->server;
    if (service->stage >= STAGE_HANGING_UP) {
        service->stage = STAGE_GIVEN_UP;
        uv_stop(&server->loop);
        return;
    }
    if (++service->stage == STAGE_DRAINING)
        begin_draining(service);

    struct connection *connection;
    TAILQ_FOREACH (connection, &server->connections, link) {
        if (service->stage == STAGE_ABORTING)
            runs_abort(connection, TD_SHUTTING_DOWN);
        else if (service->stage == STAGE_HANGING_UP)
            connection_drop(connection);
        pool_request_service(connection->client);
    }
    uint64_t wait = service->stage == STAGE_DRAINING ? server->options.drain_ms : PARTING_MS;
    uv_timer_start(timer, next_stage, wait, 0);
}

/* A second signal cuts the draining short. */
static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct service *service = handle->data;
    if (service->stage <= STAGE_DRAINING)
        next_stage(&service->stage_timer);
}

static void watch_signals(struct service *service)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    for (int index = 0; index < 2; index++) {
        uv_signal_init(&service->server->loop, &service->signals[index]);
        service->signals[index].data = service;
        uv_signal_start(&service->signals[index], on_signal, numbers[index]);
    }
    uv_timer_init(&service->server->loop, &service->stage_timer);
    service->stage_timer.data = service;
}

static void start_watchdog(struct service *service)
{
    uint64_t microseconds;
    if (sd_watchdog_enabled(0, &microseconds) <= 0)
        return;
    uint64_t interval = microseconds / 3000 + 1;
    uv_timer_init(&service->server->loop, &service->watchdog);
    service->watchdog.data = service;
    uv_timer_start(&service->watchdog, on_watchdog, interval, interval);
}

/* Thread 0 of the team, which is up by now. */
static void serve(void *context)
{
    struct service *service = context;
    struct server *server = service->server;
    server->after_turn = (struct pool_callback){after_turn, service};
    server->on_tick = (struct pool_callback){on_tick, service};
    uv_poll_init(&server->loop, &service->arrivals, service->listener.socket);
    service->arrivals.data = service;
    uv_poll_start(&service->arrivals, UV_READABLE, on_arrivals);
    start_watchdog(service);

    log_line(LOG_INFO, "listening on %s, with %d threads and %s kernels",
             service->listener.address.sun_path, pool_threads(server->pool),
             engine_isa(server->engine));
    report_status(server, "READY=1\n");
    uv_run(&server->loop, UV_RUN_DEFAULT);
}

bool service_run(const struct options *options, struct td_error *error)
{
    struct service service = {.server = server_new(options, error)};
    struct server *server = service.server;
    if (!server)
        return false;
    /* Before the socket exists, so that whoever sees it can stop the daemon cleanly. */
    watch_signals(&service);
    if (!listener_open(&service.listener, options->socket_path, options->socket_mode, error)) {
        server_free(server);
        return false;
    }

    pool_run(server->pool, (struct pool_callback){serve, &service});
    /* A reaper may be blocked on something of a client's. The kernel can clear up instead. */
    if (!TAILQ_EMPTY(&server->connections) || !reaper_is_idle(&server->reaper))
        _exit(EXIT_SUCCESS);
    server_free(server);
    return true;
}
