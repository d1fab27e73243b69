/* A program with its inputs and outputs, as `run`, `plan`, `bench` and `selftest` need it. */
#pragma once

#include "client/tensorctl/command.h"
#include "client/tensorctl/input.h"

struct work {
    const char *program;
    tensord_tensor inputs[TD_MAX_INPUTS];
    size_t input_count;
    /* Until work_plan(), a NULL name stands for the last statement. */
    tensord_tensor outputs[TD_MAX_OUTPUTS];
    size_t output_count;

    struct array input_arrays[TD_MAX_INPUTS];
    struct array output_arrays[TD_MAX_OUTPUTS];
    char *program_file_contents;
};

/* Takes the program and the inputs from the command line. */
void work_load(struct work *work, tensord *td, const struct arguments *arguments,
               enum placeholder placeholder);
void work_destroy(struct work *work);

/* Learns each output's layout. With no output named, there is one: the last statement. */
tensord_status work_plan(struct work *work, tensord *td);
void work_allocate_outputs(struct work *work, tensord *td);
tensord_status work_run(const struct work *work, tensord *td);

/* In nanoseconds. All but the last are what the client sees, the socket included. */
struct timing {
    size_t runs;
    double fastest;
    double median;
    double p99;
    double median_compute;
};

/* Runs it again and again, after one run to warm up. */
struct timing work_time(const struct work *work, tensord *td, double seconds);

/* What one run reads and writes, if it uses all of each tensor. */
double work_bytes(const struct work *work);
