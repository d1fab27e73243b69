/* The `run` and `plan` requests. */
#include "client/handle.h"

struct program_call {
    const char *program;
    const tensord_tensor *inputs;
    size_t input_count;
    const tensord_tensor *outputs;
    size_t output_count;
};

/* Checks the call, and fills td->operands with its inputs. */
static tensord_status take_inputs(tensord *td, const struct program_call *call)
{
    if (!call->program)
        return td_refuse(td, TENSORD_BAD_REQUEST, "the program is NULL");
    if ((call->input_count && !call->inputs) || (call->output_count && !call->outputs))
        return td_refuse(td, TENSORD_BAD_REQUEST, "the inputs or outputs are NULL");
    if (call->input_count > TD_MAX_INPUTS || call->output_count > TD_MAX_OUTPUTS)
        return td_refuse(td, TENSORD_LIMIT, "a program takes at most %d inputs and %d outputs",
                         TD_MAX_INPUTS, TD_MAX_OUTPUTS);
    tensord_status status = TENSORD_OK;
    for (size_t i = 0; i < call->input_count && status == TENSORD_OK; i++)
        status = td_operand_init(td, &td->operands[i], &call->inputs[i]);
    return status;
}

static tensord_status take_outputs(tensord *td, const struct program_call *call)
{
    for (size_t i = 0; i < call->output_count; i++) {
        struct td_operand *output = &td->operands[call->input_count + i];
        tensord_status status = td_operand_init(td, output, &call->outputs[i]);
        if (status != TENSORD_OK)
            return status;
        if (td_operand_is_bare(output))
            return td_refuse(td, TENSORD_BAD_TYPE, "output %s needs a dtype", output->tensor->name);
    }
    return TENSORD_OK;
}

/* Notes the operand's place if it is in shared memory. */
static tensord_status locate(tensord *td, struct td_operand *operand)
{
    if (td_operand_is_bare(operand) || operand->span.end == operand->span.first)
        return TENSORD_OK;
    const char *data = operand->tensor->data;
    if (!data)
        return td_refuse(td, TENSORD_BAD_BUFFER, "the data of %s is NULL", operand->tensor->name);
    operand->buffer = td_buffers_find(&td->buffers, data);
    if (!operand->buffer)
        return TENSORD_OK;
    operand->offset = (size_t)(data - operand->buffer->bytes);
    return td_buffer_attach(td, operand->buffer);
}

static tensord_status compose_run(tensord *td, struct td_job *job, void *context)
{
    const struct program_call *call = context;
    size_t count = call->input_count + call->output_count;
    tensord_status status = take_inputs(td, call);
    if (status == TENSORD_OK)
        status = take_outputs(td, call);
    for (size_t i = 0; i < count && status == TENSORD_OK; i++)
        status = locate(td, &td->operands[i]);
    if (status == TENSORD_OK)
        status = td_stage_operands(td, &job->stage, call->input_count, count);
    if (status != TENSORD_OK)
        return status;

    job->is_run = true;
    struct td_message *request = td_begin_request(td, job, "run");
    td_put_array(request, td->timeout_ms ? 4 : 3);
    td_put_text(request, call->program);
    td_put_operands(request, td->operands, call->input_count);
    td_put_operands(request, td->operands + call->input_count, call->output_count);
    if (td->timeout_ms) {
        td_put_map(request, 1);
        td_put_text(request, "timeout_ms");
        td_put_integer(request, td->timeout_ms);
    }
    return TENSORD_OK;
}

tensord_status tensord_run(tensord *td, const char *program, const tensord_tensor *inputs,
                           size_t input_count, const tensord_tensor *outputs, size_t output_count)
{
    if (!td)
        return TENSORD_DISCONNECTED;
    struct program_call call = {program, inputs, input_count, outputs, output_count};
    return td_call(td, compose_run, &call);
}

tensord_status tensord_submit(tensord *td, const char *program, const tensord_tensor *inputs,
                              size_t input_count, const tensord_tensor *outputs,
                              size_t output_count, tensord_job *job)
{
    if (!td)
        return TENSORD_DISCONNECTED;
    if (!job)
        return td_refuse(td, TENSORD_BAD_REQUEST, "the place for the job is NULL");
    struct program_call call = {program, inputs, input_count, outputs, output_count};
    struct td_job *started = NULL;
    tensord_status status = td_start(td, compose_run, &call, &started);
    *job = status == TENSORD_OK ? td_job_publish(started) : 0;
    return status;
}

uint64_t tensord_queue_ns(const tensord *td)
{
    return td ? td->timing.queue_ns : 0;
}

uint64_t tensord_compute_ns(const tensord *td)
{
    return td ? td->timing.compute_ns : 0;
}

static bool wants_last_statement(const struct program_call *call)
{
    return call->output_count == 0 || (call->output_count == 1 && !call->outputs[0].name);
}

static tensord_status compose_plan(tensord *td, struct td_job *job, void *context)
{
    const struct program_call *call = context;
    tensord_status status = take_inputs(td, call);
    if (status != TENSORD_OK)
        return status;

    struct td_message *request = td_begin_request(td, job, "plan");
    td_put_array(request, wants_last_statement(call) ? 2 : 3);
    td_put_text(request, call->program);
    td_put_operands(request, td->operands, call->input_count);
    if (wants_last_statement(call))
        return TENSORD_OK;
    td_put_map(request, call->output_count);
    for (size_t i = 0; i < call->output_count; i++) {
        if (!call->outputs[i].name)
            return td_refuse(td, TENSORD_BAD_REQUEST, "one of several outputs has no name");
        td_put_text(request, call->outputs[i].name);
        td_put_nil(request);
    }
    return TENSORD_OK;
}

static bool keep_passes(tensord *td, msgpack_object_array passes)
{
    size_t size = 1;
    for (uint32_t i = 0; i < passes.size; i++)
        size += td_object_text(&passes.ptr[i]).length + 1;
    char *cursor = realloc(td->passes, size);
    if (!cursor)
        return false;
    td->passes = cursor;
    for (uint32_t i = 0; i < passes.size; i++) {
        struct td_text pass = td_object_text(&passes.ptr[i]);
        cursor = mempcpy(cursor, pass.bytes, pass.length);
        *cursor++ = '\n';
    }
    *cursor = '\0';
    return true;
}

static bool name_last_statement(tensord *td, const msgpack_object *described,
                                tensord_tensor *output)
{
    bool has_name = described->type == MSGPACK_OBJECT_MAP && described->via.map.size > 0;
    struct td_text name = has_name ? td_object_text(&described->via.map.ptr->key) : td_text_of("");
    free(td->last_statement);
    td->last_statement = strndup(name.bytes, name.length);
    output->name = td->last_statement;
    return output->name != NULL;
}

static bool describe_output(const msgpack_object *description, tensord_tensor *output)
{
    enum td_dtype dtype;
    msgpack_object_array sizes = td_object_items(td_field(description, "shape"));
    if (!td_dtype_parse(td_object_text(td_field(description, "dtype")), &dtype) ||
        sizes.size > TENSORD_MAX_RANK)
        return false;
    output->dtype = (tensord_dtype)dtype;
    output->rank = (int)sizes.size;
    for (uint32_t axis = 0; axis < sizes.size; axis++)
        output->shape[axis] = sizes.ptr[axis].via.i64;
    return true;
}

tensord_status tensord_plan(tensord *td, const char *program, const tensord_tensor *inputs,
                            size_t input_count, tensord_tensor *outputs, size_t output_count)
{
    if (!td)
        return TENSORD_DISCONNECTED;
    struct program_call call = {program, inputs, input_count, outputs, output_count};
    tensord_status status = td_call(td, compose_plan, &call);
    if (status != TENSORD_OK)
        return status;

    const msgpack_object *described = td_field(&td->result.data, "outputs");
    if (!keep_passes(td, td_object_items(td_field(&td->result.data, "passes"))))
        return td_out_of_memory(td);
    for (size_t i = 0; i < output_count; i++) {
        if (!outputs[i].name && !name_last_statement(td, described, &outputs[i]))
            return td_out_of_memory(td);
        if (!describe_output(td_field(described, outputs[i].name), &outputs[i]))
            return td_refuse(td, TENSORD_BAD_TYPE,
                             "this library does not know the dtype or rank of %s", outputs[i].name);
    }
    return TENSORD_OK;
}

const char *tensord_passes(const tensord *td)
{
    return td && td->passes ? td->passes : "";
}
