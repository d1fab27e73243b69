/* The app's tensor descriptions: checked, and written into requests. */
#pragma once

#include "client/memory.h"
#include "client/message.h"
#include "proto/layout.h"

struct td_operand {
    const tensord_tensor *tensor;
    /* How the daemon will see it. The dtype means nothing for a bare input. */
    struct td_layout layout;
    struct td_span span;
    /* Where the daemon will find it; NULL for a bare input, in a plan, and until it is staged. */
    struct td_buffer *buffer;
    size_t offset;
};

static inline bool td_operand_is_bare(const struct td_operand *operand)
{
    return operand->tensor->dtype == TENSORD_DTYPE_BARE;
}

/* Checks what the library itself relies on, and leaves the rest to the daemon. */
tensord_status td_operand_init(tensord *td, struct td_operand *operand,
                               const tensord_tensor *tensor);

/* A map from the operands' names to their tensors. */
void td_put_operands(struct td_message *request, const struct td_operand *operands, size_t count);
