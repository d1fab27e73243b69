#include "daemon/server/options.h"

#include "daemon/server/log.h"
#include "daemon/server/machine.h"
#include "proto/address.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <grp.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 1024,
    MAX_DRAIN_MS = 3600 * 1000,
};

static const char usage[] =
    "Usage: tensord [OPTION]...\n"
    "Runs tensor programs for every app on this machine, on one pool of threads.\n"
    "\n"
    "  --socket PATH        where to listen, unless systemd passes a socket (default:\n"
    "                       $TENSORD_SOCKET, else /run/tensord/tensord.sock)\n"
    "  --socket-mode OCTAL  who may connect to that socket (default: 0660)\n"
    "  --threads N          the size of the pool (default: $OMP_NUM_THREADS, else what the\n"
    "                       affinity mask and the cgroup's processor quota allow)\n"
    "  --isa NAME           generic, neon, avx2 or avx512 (default: the best available)\n"
    "  --admin-group GROUP  whose members see every client in stats, and go ahead of other\n"
    "                       users when they ask for high priority (default: none)\n"
    "  --drain-ms N         how long accepted work may go on after SIGTERM (default: 2000)\n"
    "  --limit NAME=VALUE   set a limit; VALUE may end in K, M or G; may be repeated\n"
    "  --help               show this help\n"
    "  --version            show the version\n"
    "\n"
    "Limits, with their values on this machine:\n";

static const struct option flags[] = {
    {"socket", required_argument, NULL, 's'},      {"socket-mode", required_argument, NULL, 'm'},
    {"threads", required_argument, NULL, 't'},     {"isa", required_argument, NULL, 'i'},
    {"admin-group", required_argument, NULL, 'a'}, {"drain-ms", required_argument, NULL, 'd'},
    {"limit", required_argument, NULL, 'l'},       {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},           {0},
};

#define refuse(...) (log_line(LOG_ERR, __VA_ARGS__), exit(EXIT_USAGE))

/* Digits, and perhaps K, M or G for a power of 1024. */
static bool parse_number(const char *text, int base, uint64_t *number)
{
    static const char suffixes[] = "KMG";
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    if (!isdigit((unsigned char)*text) || errno)
        return false;
    if (!*end)
        return true;
    const char *suffix = strchr(suffixes, toupper((unsigned char)*end));
    return suffix && !end[1] &&
           !__builtin_mul_overflow(*number, 1024 << 10 * (suffix - suffixes), number);
}

static uint64_t number_between(const char *name, const char *text, uint64_t lowest,
                               uint64_t highest)
{
    uint64_t number;
    if (!parse_number(text, 10, &number) || number < lowest || number > highest) {
        refuse("%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, lowest,
               highest, text);
    }
    return number;
}

static mode_t parse_mode(const char *text)
{
    uint64_t mode;
    if (!parse_number(text, 8, &mode) || mode > 0777)
        refuse("--socket-mode must be in octal, such as 0660, not '%s'", text);
    return (mode_t)mode;
}

static gid_t parse_group(const char *text)
{
    const struct group *group = getgrnam(text);
    if (group)
        return group->gr_gid;
    uint64_t id;
    if (!parse_number(text, 10, &id) || id >= (gid_t)-1)
        refuse("--admin-group: there is no group '%s'", text);
    return (gid_t)id;
}

static void parse_limit(const char *text, struct limits *limits)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        refuse("--limit must be NAME=VALUE, not '%s'", text);
    struct td_text name = {text, (size_t)(equals - text)};
    for (int index = 0; index < SETTABLE_LIMIT_COUNT; index++) {
        struct named_limit limit = limits_entry(limits, index);
        if (td_text_is(name, limit.name)) {
            *limit.value = number_between(limit.name, equals + 1, 1, limit.highest);
            return;
        }
    }
    refuse("--limit: '%.*s' is no limit that can be set; --help lists them", td_text_width(name),
           text);
}

static void print_help(struct limits *limits)
{
    fputs(usage, stdout);
    for (int index = 0; index < SETTABLE_LIMIT_COUNT; index++) {
        struct named_limit limit = limits_entry(limits, index);
        printf("  %-28s %" PRIu64 "\n", limit.name, *limit.value);
    }
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {.socket_mode = 0660, .drain_ms = 2000};
    bool wants_help = false;
    for (;;) {
        const char *word = argv[optind];
        int flag = getopt_long(argc, argv, "+:h", flags, NULL);
        if (flag == -1)
            break;
        switch (flag) {
        case 's':
            options.socket_path = optarg;
            break;
        case 'm':
            options.socket_mode = parse_mode(optarg);
            break;
        case 't':
            options.threads = (int)number_between("--threads", optarg, 1, MAX_THREADS);
            break;
        case 'i':
            options.isa = optarg;
            break;
        case 'a':
            options.has_admin_group = true;
            options.admin_group = parse_group(optarg);
            break;
        case 'd':
            options.drain_ms = number_between("--drain-ms", optarg, 0, MAX_DRAIN_MS);
            break;
        case 'l':
            parse_limit(optarg, &options.limits);
            break;
        case 'h':
            wants_help = true;
            break;
        case 'v':
            puts(PACKAGE_STRING);
            exit(EXIT_SUCCESS);
        case ':':
            refuse("%s needs a value", word);
        default:
            refuse("unknown option '%s'; try --help", word);
        }
    }
    if (optind < argc)
        refuse("unexpected argument '%s'; try --help", argv[optind]);

    options.socket_path = td_socket_path(options.socket_path);
    if (!options.threads)
        options.threads = machine_threads();
    limits_complete(&options.limits, machine_memory(), machine_claim_files());
    if (wants_help) {
        print_help(&options.limits);
        exit(EXIT_SUCCESS);
    }
    return options;
}
