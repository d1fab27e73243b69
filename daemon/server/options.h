/* The command line. */
#pragma once

#include "daemon/server/quota.h"

#include <sys/types.h>

enum {
    EXIT_USAGE = 2,
};

struct options {
    const char *socket_path;
    mode_t socket_mode;
    int threads;
    /* NULL for the best that the processor has. */
    const char *isa;
    bool has_admin_group;
    gid_t admin_group;
    uint64_t drain_ms;
    struct limits limits;
};

/* Fills in every default. Exits after --help and --version, and on a wrong flag. */
struct options options_parse(int argc, char **argv);
