/* The benchmark's options, and the processes that it races. */
#include "bench/bench.h"
#include "kernels/kernels.h"
#include "tests/support/daemon.h"

#include <argp.h>
#include <errno.h>
#include <error.h>
#include <fnmatch.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A network's planes, with a VGA, a 1080p and a 4K frame. The large ones outgrow the caches. */
static const struct size standard_sizes[] = {
    {"small", 64, 56, 56, 480, 640},
    {"medium", 64, 112, 112, 1080, 1920},
    {"large", 64, 448, 448, 2160, 3840},
};

enum {
    MAX_CHOICES = 8,
    MAX_AXIS = 1 << 16,
};

struct options {
    struct size sizes[MAX_CHOICES];
    size_t size_count;
    int threads[MAX_CHOICES];
    size_t thread_count;
    double seconds;
    const char *isa;
    bool fresh;
    bool spare_core;
    const char *python;
    FILE *results;
    char **patterns;
};

static const struct argp_option flags[] = {
    {"size", 's', "SIZE", 0, "small, medium, large or CxHxW; repeatable (default: all three)", 0},
    {"threads", 't', "N", 0, "Repeatable (default: 1 and 2)", 0},
    {"seconds", 'S', "S", 0, "Of timing in all, though each line takes 3 rounds (default: 120)", 0},
    {"isa", 'i', "NAME", 0, "For the daemon, and for the rivals that can be held to it", 0},
    {"fresh", 'f', NULL, 0, "Time writing the inputs and reading the output too", 0},
    {"spare-core", 'c', NULL, 0, "Allow a processor more than there are threads, for the client",
     0},
    {"python", 'p', "COMMAND", 0, "Race the libraries of this interpreter too, unless it is no", 0},
    {"save", 'o', "FILE", 0, "Add the results to FILE, for a report", 0},
    {0},
};

static bool parse_size(char *text, struct size *size)
{
    for (size_t i = 0; i < COUNT(standard_sizes); i++) {
        *size = standard_sizes[i];
        if (strcmp(text, size->name) == 0)
            return true;
    }
    int64_t axes[3];
    for (int i = 0; i < 3; i++) {
        axes[i] = strtol(text, &text, 10);
        if (axes[i] < 1 || axes[i] > MAX_AXIS || *text++ != (i < 2 ? 'x' : '\0'))
            return false;
    }
    *size = (struct size){NULL, axes[0], axes[1], axes[2], axes[1], axes[2]};
    return true;
}

static error_t parse_flag(int key, char *text, struct argp_state *state)
{
    struct options *options = state->input;
    char *end;
    if (options->size_count + (key == 's') > MAX_CHOICES ||
        options->thread_count + (key == 't') > MAX_CHOICES)
        argp_error(state, "a flag may be given %d times at most", MAX_CHOICES);
    switch (key) {
    case 's':
        if (!parse_size(text, &options->sizes[options->size_count++]))
            argp_error(state, "--size must be small, medium, large, or such as 3x224x224");
        return 0;
    case 't': {
        long threads = strtol(text, &end, 10);
        if (*end || threads < 1 || threads > MAX_THREADS)
            argp_error(state, "--threads must be from 1 to %d", MAX_THREADS);
        options->threads[options->thread_count++] = (int)threads;
        return 0;
    }
    case 'S':
        options->seconds = strtod(text, &end);
        if (*end || !(options->seconds > 0))
            argp_error(state, "--seconds must be a positive number");
        return 0;
    case 'i':
        options->isa = NULL;
        for (int i = 0; kernels_available(i); i++) {
            if (strcmp(text, kernels_available(i)->name) == 0)
                options->isa = text;
        }
        if (!options->isa)
            argp_error(state, "this processor has no instruction set named %s", text);
        return 0;
    case 'f':
        options->fresh = true;
        return 0;
    case 'c':
        options->spare_core = true;
        return 0;
    case 'p':
        options->python = strcmp(text, "no") == 0 ? NULL : text;
        return 0;
    case 'o':
        options->results = fopen(text, "ae");
        if (!options->results)
            argp_failure(state, 1, errno, "%s", text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static struct options parse_options(int argc, char **argv)
{
    static const struct argp parser = {
        flags, parse_flag, "[ROW...]",
        .doc = "Times programs through libtensord, beside loops and libraries in process.\v"
               "A ROW is a name from the table, or a pattern such as 'add*'. "
               "$TENSORD_COMMAND starts the daemon."};
    struct options options = {.seconds = 120, .isa = kernels_available(0)->name};
    int first_pattern;
    argp_parse(&parser, argc, argv, 0, &first_pattern, &options);
    options.patterns = argv + first_pattern;
    if (options.size_count == 0) {
        memcpy(options.sizes, standard_sizes, sizeof standard_sizes);
        options.size_count = COUNT(standard_sizes);
    }
    if (options.thread_count == 0) {
        options.threads[options.thread_count++] = 1;
        options.threads[options.thread_count++] = 2;
    }
    return options;
}

/* At how many sizes the row is to run. */
static size_t sizes_for(const struct row *row, const struct options *options)
{
    bool chosen = !options->patterns[0];
    for (char **pattern = options->patterns; *pattern; pattern++)
        chosen |= fnmatch(*pattern, row->name, 0) == 0;
    if (!chosen)
        return 0;
    return row->size ? 1 : options->size_count;
}

/* One for each thread count. */
static struct service {
    struct private_daemon daemon;
    char flags[64];
    tensord *connection;
    struct python python;
    /* For the client, the daemon and the rivals alike. */
    cpu_set_t processors;
} services[MAX_CHOICES];

static void stop_services(void)
{
    for (size_t i = 0; i < COUNT(services) && services[i].daemon.pid; i++) {
        tensord_close(services[i].connection);
        private_daemon_stop(&services[i].daemon);
        python_stop(&services[i].python);
    }
}

static cpu_set_t first_processors(int count)
{
    cpu_set_t processors;
    sched_getaffinity(0, sizeof processors, &processors);
    for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&processors) > count; cpu--)
        CPU_CLR(cpu, &processors);
    return processors;
}

static void start_service(struct service *service, int threads, const struct options *options)
{
    const char *isa = options->isa;
    sched_setaffinity(0, sizeof service->processors, &service->processors);
    snprintf(service->flags, sizeof service->flags, "--threads %d --isa %s", threads, isa);
    if (!private_daemon_start(&service->daemon, service->flags))
        exit(1);
    service->connection = tensord_connect(service->daemon.socket);
    if (!service->connection)
        error(1, errno, "%s", service->daemon.socket);
    if (options->python)
        python_start(&service->python, options->python, threads, isa);
}

static void run_line(struct work *work, double seconds, FILE *results)
{
    work_open(work);
    struct standings standings = race(work, seconds);
    print_standings(work, &standings);
    if (results)
        save_standings(results, work, &standings);
    work_close(work);
}

static void run_row(const struct row *row, const struct options *options, double seconds_a_line)
{
    for (size_t size = 0; size < sizes_for(row, options); size++) {
        for (size_t i = 0; i < options->thread_count; i++) {
            struct work work = {
                .row = row,
                .size = row->size ? *row->size : options->sizes[size],
                .threads = options->threads[i],
                .isa = options->isa,
                .fresh = options->fresh,
                .spare_core = options->spare_core,
                .python = options->python ? &services[i].python : NULL,
                .connection = services[i].connection,
            };
            sched_setaffinity(0, sizeof services[i].processors, &services[i].processors);
            run_line(&work, seconds_a_line, options->results);
        }
    }
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    size_t lines = 0;
    for (size_t i = 0; i < row_count; i++)
        lines += sizes_for(&rows[i], &options) * options.thread_count;
    if (lines == 0)
        error(argp_err_exit_status, 0, "no row has such a name");

    double load;
    if (getloadavg(&load, 1) == 1 && load > 0.5)
        error(0, 0, "the load average is %.1f: other work upsets rivals on several threads", load);

    atexit(stop_services);
    for (size_t i = 0; i < options.thread_count; i++)
        services[i].processors = first_processors(options.threads[i] + options.spare_core);
    for (size_t i = 0; i < options.thread_count; i++)
        start_service(&services[i], options.threads[i], &options);

    print_heading(options.isa, options.fresh, services[0].python.versions);
    for (size_t i = 0; i < row_count; i++)
        run_row(&rows[i], &options, options.seconds / (double)lines);
    return 0;
}
