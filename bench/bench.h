/*
 * The benchmark. A row (rows.c) is a program and its rivals. At one size and thread count it
 * becomes work (work.c), on which the daemon and each rival take turns (race.c).
 *
 * A rival is written for one thread's part of the work, and the race runs the parts under OpenMP.
 * So every rival uses all the threads, even for operators that its own pool would not split.
 */
#pragma once

#include <stdbool.h>
#include <tensord.h>

enum {
    MAX_INPUTS = 4,
    MAX_RIVALS = 4,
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

struct rival {
    const char *name;
    /* NULL if the rival's library was not there to build with. */
    void (*run)(struct part *part);
    /* Optional and untimed. `finish` leaves the result in the output, if `run` does not. */
    void (*prepare)(struct part *part);
    void (*finish)(struct part *part);
    /* It shows what the hardware allows, and is no peer. */
    bool is_limit;
    /* It only moves bytes, and has no result to check. */
    bool only_moves;
    bool one_thread;
};

struct row {
    const char *name;
    /* It assigns `out`. */
    const char *program;
    struct operand inputs[MAX_INPUTS];
    struct operand output;
    /* Plain C that gives the result. It need not be one of the rivals. */
    const struct rival *reference;
    const struct rival *rivals[MAX_RIVALS];
    /* The relative difference that a result may have. */
    float tolerance;
    /* The row's only size, if it has but one. */
    const struct size *size;
    /* For rivals that serve several rows. */
    char arithmetic;
    bool relu;
    int stride;
};

struct work {
    const struct row *row;
    struct size size;
    int threads;
    /* The daemon's. */
    const char *isa;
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

/* Zeroed and aligned to a page, for free(). Like all else here, it exits if it fails. */
void *allocate(size_t bytes);

/* Makes and fills the tensors of work whose other fields are set. */
void work_open(struct work *work);
void work_close(struct work *work);

/* Whether `result`, which has the output's dtype and shape, is close enough to `expected`. */
bool work_agrees(const struct work *work, const void *result, const void *expected);

struct standing {
    const struct rival *rival;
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

/* Checks every result, then times for about `seconds`. With `fresh`, see --fresh. */
struct standings race(const struct work *work, double seconds, bool fresh);
