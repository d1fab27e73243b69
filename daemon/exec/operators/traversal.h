/* One box of an elementwise program, on its way to becoming rows. */
#pragma once

#include "daemon/exec/runner.h"

/* Innermost first. Strides count elements. */
struct walk {
    int rank;
    int64_t count[TD_MAX_RANK];
    /* The first `row_axes` axes make one row. */
    int row_axes;
    /* If not 0, operands that repeat along the last of those are laid out this many times only. */
    int64_t period;
};

struct cursor {
    char *data;
    int64_t stride[TD_MAX_RANK];
    bool is_periodic;
    /* For a result that is computed in the workspace: where it belongs. */
    struct view *destination;
};

struct traversal {
    struct evaluation *evaluation;
    const struct map_program *program;
    struct runner runner;
    struct walk walk;
    struct cursor *cursors;
};

/* Whether a stream moves by `step` elements all along the row. */
static inline bool moves_evenly(const struct walk *walk, const struct cursor *cursor, int64_t step)
{
    for (int axis = 0; axis < walk->row_axes; axis++) {
        if (walk->count[axis] > 1 && cursor->stride[axis] != step)
            return false;
        step *= walk->count[axis];
    }
    return true;
}

/* Points each of the runner's streams at contiguous rows, or at one number for each row. */
void traversal_lay_out(struct traversal *traversal);

/* Copies the results that were computed in the workspace to where they belong. */
void traversal_write_back(const struct traversal *traversal);
