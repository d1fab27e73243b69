/* Writing to what may be a pass's result, which goes past the cache if it is large. */
#pragma once

#include "daemon/exec/evaluate.h"
#include "kernels/cache_line.h"

static inline bool evaluation_streams_to(const struct evaluation *evaluation, const void *data)
{
    return evaluation->cache_use == CACHE_STREAM && !workspace_holds(evaluation, data);
}

/* A cache line that is partly streamed and partly stored costs as much as dozens. */
static inline bool rows_are_lines(const void *first, ptrdiff_t pitch, size_t row_bytes)
{
    return ((uintptr_t)first | (size_t)pitch | row_bytes) % CACHE_LINE == 0;
}

static inline void evaluate_copy(const struct evaluation *evaluation, const struct view *to,
                                 const struct view *from)
{
    struct spare_memory spare = {evaluation->top, (size_t)(evaluation->end - evaluation->top)};
    if (evaluation_streams_to(evaluation, to->data))
        evaluation->kernels->stream(to, from, spare);
    else
        evaluation->kernels->copy(to, from);
}
