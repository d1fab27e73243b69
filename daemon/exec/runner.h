/* Runs an elementwise program along one row at a time. */
#pragma once

#include "daemon/compiler/map_program.h"
#include "daemon/exec/evaluate.h"

struct runner_stream {
    /* The start of the current row, which is contiguous unless one element serves all of it. */
    char *row;
    /* Bytes from one row to the next. */
    ptrdiff_t pitch;
    bool is_scalar;
    /* If not 0, the row repeats after this many elements. */
    uint32_t cycle;
    size_t element_size;
    /* One block, for an end of a row that must be padded. */
    char *tail;
};

struct runner {
    const struct map_kernels *kernels;
    const struct map_program *program;
    struct runner_stream *streams;
    struct stage *stages;
    /* Elements in a block. */
    size_t block;
    /* Whether results should go past the cache. */
    bool streaming;
    /* A result lies on an operand, so no element can be computed twice. */
    bool in_place;
    program_loop *run;
    /* Set if one loop does the whole program. */
    binary_loop *loop;
};

static inline bool runner_reads_scalar(const struct runner *runner, const struct map_step *step)
{
    return step->place == PLACE_STREAM && runner->streams[step->index].is_scalar;
}

/* Rows shorter than this are better gathered into longer ones. */
int64_t runner_shortest_row(const struct runner *runner);

/* The caller then sets the first row and says which streams are scalar, and links. */
void runner_init(struct runner *runner, struct evaluation *evaluation,
                 const struct map_program *program);
void runner_link(struct runner *runner, struct evaluation *evaluation, size_t row_length);

void runner_run_row(const struct runner *runner, size_t count);

/* Runs the start of the row, but puts the only result's elements in a buffer of the caller's. */
void runner_run_aside(const struct runner *runner, void *results, size_t count);

/* Leaves the streams at the first row. */
void runner_run_rows(const struct runner *runner, size_t count, ptrdiff_t rows);
