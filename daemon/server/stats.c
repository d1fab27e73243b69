#include "daemon/server/stats.h"

#include "daemon/pool/clock.h"
#include "daemon/server/connection.h"
#include "daemon/server/methods.h"

enum {
    /* What pack_counters() adds to a map: six of the tally's, and the quotas but connections. */
    COUNTER_FIELDS = 6 + QUOTA_COUNT - 1,
};

static void pack_errors(struct reply *reply, const struct tally *tally)
{
    size_t codes = 0;
    for (int code = 0; code < TD_CODE_COUNT; code++)
        codes += tally->errors[code] > 0;
    reply_string(reply, "errors");
    reply_map(reply, codes);
    for (int code = 0; code < TD_CODE_COUNT; code++) {
        if (tally->errors[code] > 0)
            reply_number_field(reply, td_code_name(code), tally->errors[code]);
    }
}

static void pack_percentiles(struct reply *reply, const char *key,
                             const struct histogram *histogram)
{
    reply_string(reply, key);
    reply_map(reply, 4);
    reply_number_field(reply, "p50", histogram_percentile(histogram, 50));
    reply_number_field(reply, "p90", histogram_percentile(histogram, 90));
    reply_number_field(reply, "p99", histogram_percentile(histogram, 99));
    reply_number_field(reply, "max", histogram->largest);
}

static void pack_counters(struct reply *reply, const struct tally *tally,
                          const struct account *account, int64_t processor_time)
{
    reply_number_field(reply, "requests", tally->requests);
    reply_number_field(reply, "runs", tally->runs);
    pack_errors(reply, tally);
    reply_number_field(reply, "cpu_ns", (uint64_t)processor_time);
    pack_percentiles(reply, "queue_ns", &tally->queue_ns);
    pack_percentiles(reply, "compute_ns", &tally->compute_ns);
    for (int quota = QUOTA_CONNECTIONS + 1; quota < QUOTA_COUNT; quota++)
        reply_number_field(reply, quota_name(quota), account->used[quota]);
}

static void pack_client(struct reply *reply, const struct connection *connection)
{
    reply_map(reply, 5 + COUNTER_FIELDS);
    reply_number_field(reply, "id", connection->id);
    reply_string(reply, "name");
    reply_escaped(reply, (struct td_text){connection->name, connection->name_length},
                  ESCAPE_INVALID);
    reply_number_field(reply, "uid", connection->peer.uid);
    reply_number_field(reply, "pid", (uint64_t)connection->peer.pid);
    reply_string_field(reply, "priority", priority_name(connection->priority));
    pack_counters(reply, &connection->tally, &connection->account,
                  pool_client_processor_time(connection->client));
}

static bool may_see(const struct connection *viewer, const struct connection *other)
{
    bool sees_all = viewer->peer.uid == 0 || viewer->is_in_admin_group;
    return !other->is_closed && (sees_all || viewer->peer.uid == other->peer.uid);
}

void stats_pack(struct reply *reply, const struct connection *viewer)
{
    const struct server *server = viewer->server;
    reply_map(reply, 4);
    reply_number_field(reply, "uptime_ns", (uint64_t)(clock_now() - server->started_at));
    reply_number_field(reply, "threads", (uint64_t)pool_threads(server->pool));
    reply_string(reply, "total");
    reply_map(reply, 1 + COUNTER_FIELDS);
    reply_number_field(reply, "connections", server->total.used[QUOTA_CONNECTIONS]);
    pack_counters(reply, &server->tally, &server->total, pool_processor_time(server->pool));

    size_t visible = 0;
    const struct connection *connection;
    TAILQ_FOREACH (connection, &server->connections, link)
        visible += may_see(viewer, connection);
    reply_string(reply, "clients");
    reply_array(reply, visible);
    TAILQ_FOREACH (connection, &server->connections, link) {
        if (may_see(viewer, connection))
            pack_client(reply, connection);
    }
}
