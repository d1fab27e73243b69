/* The commands that report on the daemon for people: functions, status and top. */
#include "client/tensorctl/command.h"
#include "client/tensorctl/file.h"
#include "client/tensorctl/rpc.h"
#include "proto/address.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"
#define CLIP_LINES "\033[?7l"
#define WRAP_LINES "\033[?7h"

enum {
    NAME_COLUMNS = 16,
    /* The summary, a blank line, the headings, and the cursor's line. */
    TOP_OTHER_LINES = 4,
    /* A narrower terminal goes without the user and the priority, which leaves 80. */
    TOP_ALL_COLUMNS = 93,
};

enum exit_code command_functions(tensord *td, const struct arguments *arguments)
{
    json_t *functions = rpc_ask(td, "functions");
    if (arguments->json) {
        print_json(functions);
        return EXIT_OK;
    }
    for (size_t i = 0; i < json_array_size(functions); i++) {
        const json_t *function = json_array_get(functions, i);
        printf("%s\n    %s\n", member_text(function, "signature"),
               member_text(function, "summary"));
    }
    json_decref(functions);
    return EXIT_OK;
}

static double error_count(const json_t *counters)
{
    double count = 0;
    const char *code;
    json_t *errors;
    json_object_foreach (json_object_get(counters, "errors"), code, errors)
        count += json_number_value(errors);
    return count;
}

static struct quantity percentile(const json_t *counters, const char *key, const char *which)
{
    return duration_text(member_number(json_object_get(counters, key), which));
}

static void print_latency(const char *label, const json_t *total, const char *key)
{
    printf("%-9s %s median, %s p99, %s at most\n", label, percentile(total, key, "p50").text,
           percentile(total, key, "p99").text, percentile(total, key, "max").text);
}

static void print_status(const char *socket, const json_t *hello, const json_t *stats)
{
    const json_t *total = json_object_get(stats, "total");
    const json_t *limits = json_object_get(hello, "limits");
    printf("daemon    tensord %s, up %s, on ", member_text(hello, "version"),
           duration_text(member_number(stats, "uptime_ns")).text);
    put_visible(stdout, socket, INT_MAX);
    printf("\nkernels   %s, threads: %.0f\n", member_text(hello, "isa"),
           member_number(hello, "threads"));
    printf("clients   %.0f connected, with %.0f requests queued\n",
           member_number(total, "connections"), member_number(total, "queued_requests"));
    printf("memory    %s of %s mapped in %.0f buffers, %s of scratch\n",
           bytes_text(member_number(total, "mapped_bytes")).text,
           bytes_text(member_number(limits, "total_mapped_bytes")).text,
           member_number(total, "buffers"), bytes_text(member_number(total, "scratch_bytes")).text);
    printf("requests  %.0f, with %.0f runs and %s of processor time\n",
           member_number(total, "requests"), member_number(total, "runs"),
           duration_text(member_number(total, "cpu_ns")).text);
    printf("errors    %.0f", error_count(total));
    const char *code;
    json_t *count;
    json_object_foreach (json_object_get(total, "errors"), code, count)
        printf(", %s: %.0f", code, json_number_value(count));
    putchar('\n');
    print_latency("queueing", total, "queue_ns");
    print_latency("compute", total, "compute_ns");
}

enum exit_code command_status(tensord *td, const struct arguments *arguments)
{
    json_t *hello = rpc_ask(td, "hello");
    json_t *stats = rpc_ask(td, "stats");
    if (arguments->json) {
        json_object_update(hello, stats);
        print_json(json_incref(hello));
    } else {
        print_status(td_socket_path(arguments->socket), hello, stats);
    }
    json_decref(hello);
    json_decref(stats);
    return EXIT_OK;
}

/* `before` is NULL for a client that is new, whose counters all come from this interval. */
static void add_rates(json_t *counters, const json_t *before, double elapsed_ns)
{
    double runs = member_number(counters, "runs") - member_number(before, "runs");
    double cpu_ns = member_number(counters, "cpu_ns") - member_number(before, "cpu_ns");
    json_object_set_new(counters, "runs_per_second",
                        json_real(round(runs * 1e10 / elapsed_ns) / 10));
    json_object_set_new(counters, "cpu_percent", json_real(round(cpu_ns * 1e3 / elapsed_ns) / 10));
}

static const json_t *same_client(const json_t *stats, const json_t *client)
{
    const json_t *clients = json_object_get(stats, "clients");
    for (size_t i = 0; i < json_array_size(clients); i++) {
        if (member_number(json_array_get(clients, i), "id") == member_number(client, "id"))
            return json_array_get(clients, i);
    }
    return NULL;
}

static int busiest_first(const void *a, const void *b)
{
    const json_t *left = *(json_t *const *)a;
    const json_t *right = *(json_t *const *)b;
    double ahead = member_number(left, "cpu_percent") - member_number(right, "cpu_percent");
    if (ahead == 0)
        ahead = member_number(right, "id") - member_number(left, "id");
    return (ahead < 0) - (ahead > 0);
}

/* Adds rates since `before` to `stats`, and sorts its clients by them. */
static void compare_views(json_t *stats, const json_t *before)
{
    double uptime = member_number(stats, "uptime_ns");
    if (uptime <= member_number(before, "uptime_ns"))
        before = NULL; /* the daemon has restarted */
    double elapsed = uptime - member_number(before, "uptime_ns");
    add_rates(json_object_get(stats, "total"), json_object_get(before, "total"), elapsed);

    json_t *clients = json_object_get(stats, "clients");
    size_t count = json_array_size(clients);
    json_t **sorted = allocated(calloc(count + 1, sizeof(json_t *)));
    for (size_t i = 0; i < count; i++) {
        sorted[i] = json_incref(json_array_get(clients, i));
        add_rates(sorted[i], same_client(before, sorted[i]), elapsed);
    }
    qsort(sorted, count, sizeof(json_t *), busiest_first);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(clients, i, sorted[i]);
    free(sorted);
}

static void print_headings(bool is_wide)
{
    printf("%7s ", "PID");
    if (is_wide)
        printf("%5s %-6s ", "UID", "PRIO");
    printf("%-*s %5s %6s %6s %6s %8s %8s %10s\n", NAME_COLUMNS, "NAME", "CPU%", "RUNS/S", "QUEUED",
           "ERRORS", "WAIT-P99", "RUN-P99", "MAPPED");
}

static void print_client(const json_t *client, bool is_wide)
{
    printf("%7.0f ", member_number(client, "pid"));
    if (is_wide)
        printf("%5.0f %-6s ", member_number(client, "uid"), member_text(client, "priority"));
    int filled = put_visible(stdout, member_text(client, "name"), NAME_COLUMNS);
    printf("%*s %5.1f %6.0f %6.0f %6.0f %8s %8s %10s\n", NAME_COLUMNS - filled, "",
           member_number(client, "cpu_percent"), member_number(client, "runs_per_second"),
           member_number(client, "queued_requests"), error_count(client),
           percentile(client, "queue_ns", "p99").text, percentile(client, "compute_ns", "p99").text,
           bytes_text(member_number(client, "mapped_bytes")).text);
}

static void print_view(const json_t *stats)
{
    const json_t *total = json_object_get(stats, "total");
    const json_t *clients = json_object_get(stats, "clients");
    size_t shown = json_array_size(clients);
    struct winsize terminal;
    bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0;
    if (is_terminal) {
        fputs(CLEAR_SCREEN CLIP_LINES, stdout);
        if (terminal.ws_row > TOP_OTHER_LINES && shown + TOP_OTHER_LINES > terminal.ws_row)
            shown = terminal.ws_row - TOP_OTHER_LINES;
    }
    printf("up %s, clients: %.0f, CPU: %.1f%% of %.0f%%, runs/s: %.0f, mapped: %s\n\n",
           duration_text(member_number(stats, "uptime_ns")).text,
           member_number(total, "connections"), member_number(total, "cpu_percent"),
           100 * member_number(stats, "threads"), member_number(total, "runs_per_second"),
           bytes_text(member_number(total, "mapped_bytes")).text);
    bool is_wide = !is_terminal || terminal.ws_col >= TOP_ALL_COLUMNS;
    print_headings(is_wide);
    for (size_t i = 0; i < shown; i++)
        print_client(json_array_get(clients, i), is_wide);
    fputs(is_terminal ? WRAP_LINES : "\n", stdout);
    standard_output_flush();
}

enum exit_code command_top(tensord *td, const struct arguments *arguments)
{
    double seconds = arguments->seconds > 0 ? arguments->seconds : 1;
    struct timespec pause = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    json_t *before = rpc_ask(td, "stats");
    enum exit_code code = EXIT_OK;
    for (long view = 0; arguments->count == 0 || view < arguments->count; view++) {
        nanosleep(&pause, NULL);
        json_t *stats;
        code = rpc_query(td, "stats", &stats);
        if (code == EXIT_UNRESPONSIVE)
            break;
        /* After any other failure it goes on, so as to show the daemon again once it is back. */
        if (code == EXIT_OK) {
            compare_views(stats, before);
            if (arguments->json)
                print_json(json_incref(stats));
            else
                print_view(stats);
        }
        json_decref(before);
        before = stats;
    }
    json_decref(before);
    return code;
}
