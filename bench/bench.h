/*
 * The benchmark. A row (rows.c) is a program and its rivals. At one size and thread count it
 * becomes work (work.c), on which the daemon and each rival take turns (race.c).
 *
 * A rival is written for one thread's part of the work, and the race runs the parts under OpenMP.
 * So every rival uses all the threads, even for operators that its own pool would not split.
 * More rivals come from the libraries that are called from Python (python.c).
 */
#pragma once

#include "kernels/cache_line.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>
#include <tensord.h>

enum {
    MAX_INPUTS = 4,
    MAX_ROW_RIVALS = 6,
    MAX_RIVALS = 32,
    MAX_NAME_BYTES = 64,
    MAX_THREADS = 64,
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct size {
    const char *name;
    /* Of a stack of planes. */
    int64_t channels, height, width;
    /* Of a colour frame. */
    int64_t frame_height, frame_width;
};

/* How a tensor's shape follows from the size. */
enum form {
    PLANES,
    PER_CHANNEL,
    /* The planes after a 3x3 window with a padding of 1, at the row's stride. */
    POOLED,
    FRAME,
    FRAME_PLANES,
    PER_COLOUR,
    SCALAR,
};

struct operand {
    const char *name;
    tensord_dtype dtype;
    enum form form;
    /* An input's values are drawn evenly from this range. */
    double low, high;
};

struct part {
    const struct work *work;
    int index;
    /* The rival's own. */
    void *state;
};

enum role {
    PEER,
    /* A peer that is spared the change from our layout and back. */
    PEER_GIVEN_NHWC,
    /* It shows what the hardware allows. */
    LIMIT,
};

struct rival {
    char name[MAX_NAME_BYTES];
    /* NULL if the rival's library was not there to build with. */
    void (*run)(struct part *part);
    /* Optional and untimed. `finish` leaves the result in the output, if `run` does not. */
    void (*prepare)(struct part *part);
    void (*finish)(struct part *part);
    enum role role;
    /* It only moves bytes, and has no result to check. */
    bool only_moves;
    bool one_thread;
    /* It has none of the functions above, and Python knows it by its name. */
    bool in_python;
};

struct row {
    const char *name;
    /* It assigns `out`. */
    const char *program;
    struct operand inputs[MAX_INPUTS];
    struct operand output;
    /* Plain C that gives the result. It need not be one of the rivals. */
    const struct rival *reference;
    const struct rival *rivals[MAX_ROW_RIVALS];
    /* The relative difference that a result may have. */
    float tolerance;
    /* The row's only size, if it has but one. */
    const struct size *size;
    /* For rivals that serve several rows. */
    char arithmetic;
    bool relu;
    int stride;
};

/* The process in which the libraries for Python take their turns. */
struct python {
    pid_t pid;
    FILE *requests, *replies;
    /* The libraries that it found and missed. */
    char versions[256];
};

struct work {
    const struct row *row;
    struct size size;
    int threads;
    /* The daemon's. */
    const char *isa;
    /* See --fresh and --spare-core. */
    bool fresh;
    bool spare_core;
    /* NULL without --python. */
    struct python *python;
    size_t input_count;
    /* In private memory, for the rivals. */
    tensord_tensor inputs[MAX_INPUTS];
    tensord_tensor output;
    /* The same in shared memory. */
    tensord *connection;
    tensord_tensor shared_inputs[MAX_INPUTS];
    tensord_tensor shared_output;
};

struct range {
    size_t first, end;
};

/* The part's share of `count` things. */
static inline struct range share(const struct part *part, int64_t count)
{
    int64_t threads = part->work->threads;
    return (struct range){(size_t)(count * part->index / threads),
                          (size_t)(count * (part->index + 1) / threads)};
}

static inline size_t plane_elements(const struct work *work)
{
    return (size_t)(work->size.height * work->size.width);
}

static inline struct range share_elements(const struct part *part)
{
    return share(part, part->work->size.channels * (int64_t)plane_elements(part->work));
}

extern const struct row rows[];
extern const size_t row_count;

/* Zeroed, aligned and on huge pages, for free(). Like all else here, it exits if it fails. */
void *allocate(size_t bytes);

/* Makes and fills the tensors of work whose other fields are set. */
void work_open(struct work *work);
void work_close(struct work *work);

/* Of the inputs and the output. */
size_t work_bytes(const struct work *work);

/*
 * Whether `result`, which has the output's dtype and shape, is close enough to `expected`. `slack`
 * adds to the row's tolerance, both as a relative and as an absolute difference.
 */
bool work_agrees(const struct work *work, const void *result, const void *expected, float slack);

/* `command` starts an interpreter that can import the package bench/libraries. */
void python_start(struct python *python, const char *command, int threads, const char *isa);
void python_stop(struct python *python);

/* Sends the work's inputs, and returns how many `rivals` came forward: `most` at most. */
int python_open(const struct work *work, struct rival *rivals, int most);

/* Leaves the rival's result in the work's output. */
void python_run_once(const struct work *work, const struct rival *rival);

/* Returns the microseconds of the median call. */
double python_take_turn(const struct work *work, const struct rival *rival, double seconds);

struct standing {
    struct rival rival;
    /* The median for a call. */
    double microseconds;
    /* The median, over the rounds, of its time over the daemon's. */
    double ratio;
};

struct standings {
    /* The daemon's as the client sees it, and the part of that spent computing. */
    double microseconds;
    double computing;
    int count;
    struct standing rivals[MAX_RIVALS];
};

/* Checks every result, then times for about `seconds`. */
struct standings race(const struct work *work, double seconds);

void print_heading(const char *isa, bool fresh, const char *versions);
void print_standings(const struct work *work, const struct standings *standings);

/* Adds a line for each rival, in the form that bench/results.py describes. */
void save_standings(FILE *file, const struct work *work, const struct standings *standings);
