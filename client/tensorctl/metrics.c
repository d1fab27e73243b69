/* The metrics command: `stats` in Prometheus's text format. */
#include "client/tensorctl/command.h"
#include "client/tensorctl/file.h"
#include "client/tensorctl/rpc.h"
#include "proto/error.h"

#include <unistd.h>

enum kind {
    KIND_NUMBER,
    KIND_NANOSECONDS,
    KIND_PERCENTILES,
    KIND_BY_CODE,
};

struct metric {
    const char *key;
    enum kind kind;
    const char *name;
    const char *type;
    const char *help;
};

/* Each is written for the daemon as tensord_NAME, and for each client as tensord_client_NAME. */
static const struct metric counters[] = {
    {"requests", KIND_NUMBER, "requests_total", "counter", "Requests received"},
    {"runs", KIND_NUMBER, "runs_total", "counter", "Programs run"},
    {"errors", KIND_BY_CODE, "errors_total", "counter", "Errors by code"},
    {"cpu_ns", KIND_NANOSECONDS, "cpu_seconds_total", "counter", "Processor time used"},
    {"queue_ns", KIND_PERCENTILES, "queue_seconds", "summary", "Time that runs waited"},
    {"compute_ns", KIND_PERCENTILES, "compute_seconds", "summary", "Time that runs took"},
    {"buffers", KIND_NUMBER, "buffers", "gauge", "Buffers attached"},
    {"mapped_bytes", KIND_NUMBER, "mapped_bytes", "gauge", "Shared memory mapped"},
    {"scratch_bytes", KIND_NUMBER, "scratch_bytes", "gauge", "Scratch memory in use"},
    {"request_bytes", KIND_NUMBER, "request_bytes", "gauge", "Memory that holds requests"},
    {"reply_bytes", KIND_NUMBER, "reply_bytes", "gauge", "Memory that holds unsent replies"},
    {"descriptors", KIND_NUMBER, "descriptors", "gauge", "Descriptors not yet attached"},
    {"queued_requests", KIND_NUMBER, "queued_requests", "gauge", "Requests not yet answered"},
};

struct series {
    FILE *file;
    const char *prefix;
    const char *name;
    /* NULL for the daemon as a whole. */
    const json_t *client;
};

/* The format has no escape for other control characters, so they are spelt out. */
static void put_label_value(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\n')
            fputs("\\n", file);
        else if (*at == '"' || *at == '\\')
            fprintf(file, "\\%c", *at);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(file, "\\\\x%02x", *at);
        else if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            fprintf(file, "\\\\x%02x", *++at);
        else
            fputc(*at, file);
    }
    fputc('"', file);
}

/* `label` may be NULL. */
static void put_sample(const struct series *series, const char *label, const char *label_value,
                       double value)
{
    FILE *file = series->file;
    const json_t *client = series->client;
    fprintf(file, "%s%s", series->prefix, series->name);
    if (client) {
        /* Names need not differ, and a repeated series makes a collector drop the whole file. */
        fprintf(file, "{connection=\"%.0f\",uid=\"%.0f\",client=", member_number(client, "id"),
                member_number(client, "uid"));
        put_label_value(file, member_text(client, "name"));
    }
    if (label) {
        fprintf(file, "%c%s=", client ? ',' : '{', label);
        put_label_value(file, label_value);
    }
    fprintf(file, "%s %.15g\n", client || label ? "}" : "", value);
}

static void put_heading(const struct series *series, const char *type, const char *help)
{
    fprintf(series->file, "# HELP %s%s %s.\n# TYPE %s%s %s\n", series->prefix, series->name, help,
            series->prefix, series->name, type);
}

static void put_samples(const struct series *series, enum kind kind, const json_t *value)
{
    switch (kind) {
    case KIND_NUMBER:
        put_sample(series, NULL, NULL, json_number_value(value));
        break;
    case KIND_NANOSECONDS:
        put_sample(series, NULL, NULL, json_number_value(value) / 1e9);
        break;
    case KIND_PERCENTILES:
        put_sample(series, "quantile", "0.5", member_number(value, "p50") / 1e9);
        put_sample(series, "quantile", "0.9", member_number(value, "p90") / 1e9);
        put_sample(series, "quantile", "0.99", member_number(value, "p99") / 1e9);
        put_sample(series, "quantile", "1", member_number(value, "max") / 1e9);
        break;
    case KIND_BY_CODE:
        /* The daemon's series start at 0, so that rate() sees the first error of each kind. */
        for (int code = TD_OK + 1; code < TD_CODE_COUNT; code++) {
            double count = member_number(value, td_code_name(code));
            if (count > 0 || !series->client)
                put_sample(series, "code", td_code_name(code), count);
        }
        break;
    }
}

static void put_counter(FILE *file, const struct metric *metric, const json_t *stats)
{
    struct series series = {file, "tensord_", metric->name, NULL};
    put_heading(&series, metric->type, metric->help);
    put_samples(&series, metric->kind,
                json_object_get(json_object_get(stats, "total"), metric->key));

    series.prefix = "tensord_client_";
    put_heading(&series, metric->type, metric->help);
    const json_t *clients = json_object_get(stats, "clients");
    for (size_t i = 0; i < json_array_size(clients); i++) {
        series.client = json_array_get(clients, i);
        /* This command's own connection would be a new series at every collection. */
        if (member_number(series.client, "pid") != getpid())
            put_samples(&series, metric->kind, json_object_get(series.client, metric->key));
    }
}

static void put_gauge(FILE *file, const char *name, const char *help, double value)
{
    struct series series = {file, "tensord_", name, NULL};
    put_heading(&series, "gauge", help);
    put_sample(&series, NULL, NULL, value);
}

static void put_daemon(FILE *file, const json_t *hello, const json_t *stats)
{
    put_heading(&(struct series){file, "tensord_", "info", NULL}, "gauge",
                "The version and the instruction set");
    fputs("tensord_info{version=", file);
    put_label_value(file, member_text(hello, "version"));
    fputs(",isa=", file);
    put_label_value(file, member_text(hello, "isa"));
    fputs("} 1\n", file);

    put_gauge(file, "uptime_seconds", "Time since the daemon started",
              member_number(stats, "uptime_ns") / 1e9);
    put_gauge(file, "threads", "Threads in the pool", member_number(stats, "threads"));
    put_gauge(file, "connections", "Open connections",
              member_number(json_object_get(stats, "total"), "connections"));

    struct series limits = {file, "tensord_", "limit", NULL};
    put_heading(&limits, "gauge", "The daemon's limits and quotas");
    const char *name;
    json_t *limit;
    json_object_foreach (json_object_get(hello, "limits"), name, limit)
        put_sample(&limits, "name", name, json_number_value(limit));

    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++)
        put_counter(file, &counters[i], stats);
}

enum exit_code command_metrics(tensord *td, const struct arguments *arguments)
{
    if (arguments->output_count > 1)
        fail(EXIT_USAGE, "metrics writes one file");
    json_t *hello;
    json_t *stats = NULL;
    enum exit_code code = rpc_query(td, "hello", &hello);
    if (code == EXIT_OK)
        code = rpc_query(td, "stats", &stats);

    /* The file is replaced even so: stale figures would hide that the daemon is down. */
    FILE *file = output_file_open(arguments->output_count ? arguments->outputs[0] : "-");
    put_gauge(file, "up", "Whether the daemon answered", code == EXIT_OK);
    if (code == EXIT_OK)
        put_daemon(file, hello, stats);
    json_decref(hello);
    json_decref(stats);
    return code;
}
