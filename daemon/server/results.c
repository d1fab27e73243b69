#include "daemon/server/results.h"

enum {
    /* The envelope, the keys and the two times. */
    REPLY_OVERHEAD_BYTES = 64,
    /* An output's keys, dtype, shape and headers. */
    OUTPUT_OVERHEAD_BYTES = 64,
    /* A float32 or an int32, with its tag. */
    LISTED_NUMBER_BYTES = 5,
    PASS_TEXT_BYTES = 256,
};

struct results_size results_measure(const struct task *task, bool as_lists)
{
    struct results_size size = {.own_bytes = REPLY_OVERHEAD_BYTES};
    for (int index = 0; index < task_output_count(task); index++) {
        struct task_output output = task_output(task, index);
        if (!output.is_inline)
            continue;
        uint64_t elements = (uint64_t)td_shape_elements(&output.layout.shape);
        uint64_t bytes = (uint64_t)td_layout_bytes(&output.layout);
        size.elements += elements;
        size.own_bytes += OUTPUT_OVERHEAD_BYTES + output.name.length;
        if (as_lists) {
            size.own_bytes += elements * LISTED_NUMBER_BYTES;
        } else if (bytes <= REPLY_COPY_BYTES) {
            size.own_bytes += bytes;
        } else {
            size.lent_bytes += bytes;
            size.loans++;
        }
    }
    return size;
}

/* The output's name, and the start of a map of `fields` fields with its dtype and shape. */
static void pack_description(struct reply *reply, const struct task_output *output, size_t fields)
{
    const struct td_shape *shape = &output->layout.shape;
    reply_text(reply, output->name);
    reply_map(reply, fields);
    reply_string_field(reply, "dtype", td_dtype_name(output->layout.dtype));
    reply_string(reply, "shape");
    reply_array(reply, (size_t)shape->rank);
    for (int axis = 0; axis < shape->rank; axis++)
        msgpack_pack_int64(&reply->packer, shape->size[axis]);
}

static void pack_list(struct reply *reply, const struct task_output *output)
{
    enum td_dtype dtype = output->layout.dtype;
    size_t count = (size_t)td_shape_elements(&output->layout.shape);
    const char *element = output->data;
    reply_array(reply, count);
    for (size_t index = 0; index < count; index++, element += td_dtype_size(dtype)) {
        double number = td_dtype_load(dtype, element);
        if (dtype == TD_F32)
            msgpack_pack_float(&reply->packer, (float)number);
        else
            msgpack_pack_int32(&reply->packer, (int32_t)number);
    }
}

void results_pack_outputs(struct reply *reply, const struct task *task, bool as_lists)
{
    int count = task_output_count(task);
    size_t inline_count = 0;
    for (int index = 0; index < count; index++)
        inline_count += task_output(task, index).is_inline;

    reply_string(reply, "outputs");
    reply_map(reply, inline_count);
    for (int index = 0; inline_count > 0 && index < count; index++) {
        struct task_output output = task_output(task, index);
        if (!output.is_inline)
            continue;
        pack_description(reply, &output, 3);
        reply_string(reply, "data");
        if (as_lists)
            pack_list(reply, &output);
        else
            reply_bin(reply, output.data, (size_t)td_layout_bytes(&output.layout));
    }
}

void results_pack_plan(struct reply *reply, const struct task *task)
{
    reply_map(reply, 2);
    reply_string(reply, "outputs");
    reply_map(reply, (size_t)task_output_count(task));
    for (int index = 0; index < task_output_count(task); index++) {
        struct task_output output = task_output(task, index);
        pack_description(reply, &output, 2);
    }
    reply_string(reply, "passes");
    reply_array(reply, (size_t)task_pass_count(task));
    for (int pass = 0; pass < task_pass_count(task); pass++) {
        char text[PASS_TEXT_BYTES];
        task_describe_pass(task, pass, text, sizeof text);
        reply_escaped(reply, td_text_of(text), ESCAPE_CONTROLS);
    }
}
