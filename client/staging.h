/*
 * Tensors in ordinary memory, which the daemon reaches through copies in staging buffers.
 *
 * Small ones go this way too: a copy is cheaper than a longer message, and the daemon checks an
 * output's dtype and shape before it writes anything, as it does for shared memory. A job takes one
 * stretch of a buffer, and a buffer starts again from its beginning whenever no job is using it.
 */
#pragma once

#include "client/tensor.h"
#include "client/view.h"

struct td_staged_output {
    struct td_view destination;
    const char *copy;
};

/* One job's share of staging. A zeroed one is empty. */
struct td_stage {
    struct td_buffer *buffer;
    struct td_staged_output *outputs;
    size_t output_count;
    size_t output_capacity;
};

/* Gives a place to each of td->operands that is neither bare nor shared, and copies the inputs. */
tensord_status td_stage_operands(tensord *td, struct td_stage *stage, size_t input_count,
                                 size_t count);

/* Copies the outputs to where the app wants them. */
void td_stage_deliver(const struct td_stage *stage);

/* Empties the stage for its next use. */
void td_stage_release(struct td_stage *stage);
void td_stage_destroy(struct td_stage *stage);

/* Frees the staging buffers that no job is using, and returns whether there were any. */
bool td_staging_trim(tensord *td);
