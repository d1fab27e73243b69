/* The commands, and the command line that each is given. */
#pragma once

#include "client/tensorctl/report.h"
#include "proto/limits.h"

#include <stdbool.h>

struct arguments {
    /* What follows the command's name, without the options. */
    char **words;
    int word_count;

    const char *socket;
    bool json;
    const char *program_file;
    char *outputs[TD_MAX_OUTPUTS];
    int output_count;
    tensord_priority priority;
    uint32_t timeout_ms;
    /* 0 if not given. */
    double seconds;
    long count;
};

/* `td` connects when it is first used. */
typedef enum exit_code command_function(tensord *td, const struct arguments *arguments);

command_function command_run;
command_function command_plan;
command_function command_bench;
command_function command_functions;
command_function command_call;
command_function command_status;
command_function command_top;
command_function command_metrics;
command_function command_selftest;
