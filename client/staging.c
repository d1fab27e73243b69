#include "client/staging.h"

#include "client/handle.h"
#include "client/transport.h"

enum {
    ALIGNMENT = 64,
    SMALLEST_BUFFER = 64 * 1024,
};

static bool needs_copy(const struct td_operand *operand)
{
    return !operand->buffer && !td_operand_is_bare(operand);
}

static struct td_view view_of(const struct td_operand *operand)
{
    return (struct td_view){operand->tensor->data, operand->layout, operand->span};
}

static uint64_t span_bytes(const struct td_operand *operand)
{
    return (uint64_t)(operand->span.end - operand->span.first);
}

/* A transposed, reversed or broadcast input is one memcpy(); the daemon is faster at the rest. */
static bool is_copied_as_it_lies(const struct td_operand *input)
{
    return span_bytes(input) <= (uint64_t)td_layout_bytes(&input->layout);
}

static uint64_t staged_bytes(const struct td_operand *operand, bool is_input)
{
    uint64_t bytes = is_input && is_copied_as_it_lies(operand)
                         ? span_bytes(operand)
                         : (uint64_t)td_layout_bytes(&operand->layout);
    /* An empty tensor gets room too, so that its offset lies inside the buffer. */
    return bytes ? (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
}

static bool will_write(const struct td_stage *stage, const struct td_view *view)
{
    for (size_t i = 0; i < stage->output_count; i++) {
        if (td_view_spans_meet(&stage->outputs[i].destination, view))
            return true;
    }
    return false;
}

/* Runs take effect in order, so an input is not copied while an earlier job is yet to write it. */
static void wait_for_writers(tensord *td, const struct td_view *input)
{
    const struct td_job *job = TAILQ_FIRST(&td->jobs.sent);
    while (job) {
        if (will_write(&job->stage, input)) {
            td_receive(td, -1);
            job = TAILQ_FIRST(&td->jobs.sent);
        } else {
            job = TAILQ_NEXT(job, link);
        }
    }
}

/* The daemon sees only the copies, so it cannot tell that the app's outputs overlap. */
static tensord_status add_output(tensord *td, struct td_stage *stage,
                                 const struct td_operand *output)
{
    if (stage->output_count == stage->output_capacity) {
        size_t capacity = stage->output_capacity * 2 + 1;
        void *outputs = reallocarray(stage->outputs, capacity, sizeof *stage->outputs);
        if (!outputs)
            return td_out_of_memory(td);
        stage->outputs = outputs;
        stage->output_capacity = capacity;
    }
    struct td_view *added = &stage->outputs[stage->output_count++].destination;
    *added = view_of(output);
    for (size_t i = stage->output_count; i-- > 0;) {
        const struct td_view *other = &stage->outputs[i].destination;
        enum td_overlap overlap = td_view_overlap(added, other);
        if (overlap == TD_OVERLAP_UNKNOWN)
            return td_out_of_memory(td);
        if (overlap == TD_OVERLAPPING)
            return td_refuse(td, TENSORD_OVERLAP, "output %s shares bytes with %s",
                             output->tensor->name, other == added ? "itself" : "another output");
    }
    return TENSORD_OK;
}

bool td_staging_trim(tensord *td)
{
    bool freed = false;
    struct td_buffer *next;
    for (struct td_buffer *buffer = LIST_FIRST(&td->staging); buffer; buffer = next) {
        next = LIST_NEXT(buffer, link);
        if (buffer->users == 0) {
            td_buffer_free(td, buffer);
            freed = true;
        }
    }
    return freed;
}

static struct td_buffer *find_room(const tensord *td, size_t size)
{
    struct td_buffer *buffer = LIST_FIRST(&td->staging);
    while (buffer && buffer->size - buffer->used < size)
        buffer = LIST_NEXT(buffer, link);
    return buffer;
}

/* As large as all the busy ones together, so that a deep pipeline needs few. */
static struct td_buffer *grow(tensord *td, size_t size)
{
    td_staging_trim(td);
    size_t busy = 0;
    for (struct td_buffer *buffer = LIST_FIRST(&td->staging); buffer;
         buffer = LIST_NEXT(buffer, link))
        busy += buffer->size;
    size = size > busy ? size : busy;
    return td_buffer_new(td, &td->staging, size > SMALLEST_BUFFER ? size : SMALLEST_BUFFER);
}

static struct td_buffer *reserve(tensord *td, size_t size)
{
    bool may_grow = true;
    for (;;) {
        struct td_buffer *buffer = find_room(td, size);
        if (buffer)
            return td_buffer_attach(td, buffer) == TENSORD_OK ? buffer : NULL;
        /* Jobs give their room back when their replies are read. */
        bool has_jobs = !TAILQ_EMPTY(&td->jobs.sent);
        if (has_jobs && !may_grow) {
            td_receive(td, -1);
        } else if (!has_jobs || !td_receive(td, 0)) {
            may_grow = false;
            if (!grow(td, size) && !has_jobs)
                return NULL;
        }
    }
}

static void make_dense(struct td_operand *operand)
{
    operand->layout = td_layout_dense(operand->layout.dtype, &operand->layout.shape);
}

static void copy_input(struct td_operand *input)
{
    struct td_view source = view_of(input);
    char *copy = input->buffer->bytes + input->offset;
    if (!is_copied_as_it_lies(input)) {
        td_view_gather(&source, copy);
        make_dense(input);
    } else if (span_bytes(input) > 0) {
        memcpy(copy, source.data + source.span.first, (size_t)span_bytes(input));
        input->offset += (size_t)-source.span.first;
    }
}

static void place_operands(tensord *td, struct td_stage *stage, size_t input_count, size_t count)
{
    struct td_buffer *buffer = stage->buffer;
    struct td_staged_output *output = stage->outputs;
    for (size_t i = 0; i < count; i++) {
        struct td_operand *operand = &td->operands[i];
        if (!needs_copy(operand))
            continue;
        operand->buffer = buffer;
        operand->offset = buffer->used;
        buffer->used += (size_t)staged_bytes(operand, i < input_count);
        if (i < input_count) {
            copy_input(operand);
        } else {
            output++->copy = buffer->bytes + operand->offset;
            make_dense(operand);
        }
    }
}

tensord_status td_stage_operands(tensord *td, struct td_stage *stage, size_t input_count,
                                 size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct td_operand *operand = &td->operands[i];
        if (!needs_copy(operand))
            continue;
        size += staged_bytes(operand, i < input_count);
        if (i < input_count) {
            struct td_view input = view_of(operand);
            wait_for_writers(td, &input);
        } else if (add_output(td, stage, operand) != TENSORD_OK) {
            return td->failure.status;
        }
    }
    if (size == 0)
        return TENSORD_OK;
    if (size > PTRDIFF_MAX)
        return td_out_of_memory(td);

    stage->buffer = reserve(td, (size_t)size);
    if (!stage->buffer)
        return td->failure.status;
    stage->buffer->users++;
    place_operands(td, stage, input_count, count);
    return TENSORD_OK;
}

void td_stage_deliver(const struct td_stage *stage)
{
    for (size_t i = 0; i < stage->output_count; i++)
        td_view_scatter(&stage->outputs[i].destination, stage->outputs[i].copy);
}

void td_stage_release(struct td_stage *stage)
{
    if (stage->buffer && --stage->buffer->users == 0)
        stage->buffer->used = 0;
    stage->buffer = NULL;
    stage->output_count = 0;
}

void td_stage_destroy(struct td_stage *stage)
{
    free(stage->outputs);
}
