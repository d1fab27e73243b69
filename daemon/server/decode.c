#include "daemon/server/decode.h"

#include "daemon/server/wire.h"

#include <ctype.h>

struct role {
    const char *one;
    const char *all;
    uint32_t limit;
    bool (*read)(struct tensor_reader *reader, const msgpack_object *value,
                 struct argument *argument, struct buffer **buffer, struct td_error *error);
};

static const struct role inputs = {"input", "inputs", TD_MAX_INPUTS, tensor_read_input};
static const struct role outputs = {"output", "outputs", TD_MAX_OUTPUTS, tensor_read_output};

static bool is_identifier(struct td_text name)
{
    for (size_t index = 0; index < name.length; index++) {
        if (!isalnum((unsigned char)name.bytes[index]) && name.bytes[index] != '_')
            return false;
    }
    return name.length > 0 && !isdigit((unsigned char)name.bytes[0]);
}

/* Checks the name of `arguments[index]`. */
static bool check_name(const struct argument *arguments, uint32_t index, struct td_error *error)
{
    struct td_text name = arguments[index].name;
    if (name.length > MAX_NAME_BYTES)
        return td_fail(error, TD_LIMIT, "the limit name_bytes is %d", MAX_NAME_BYTES);
    if (!is_identifier(name)) {
        return td_fail(error, TD_BAD_REQUEST,
                       "a name is ASCII letters, digits and _, and starts with no digit");
    }
    for (uint32_t earlier = 0; earlier < index; earlier++) {
        if (td_text_equal(arguments[earlier].name, name))
            return td_fail(error, TD_BAD_REQUEST, "the name comes twice");
    }
    return true;
}

static bool decode_arguments(struct decoded *decoded, const struct role *role,
                             const msgpack_object *value, struct td_error *error)
{
    msgpack_object_map map;
    if (!wire_map(value, role->all, &map, error))
        return false;
    if (map.size > role->limit) {
        return td_fail(error, TD_LIMIT, "the limit %s is %u, and the request has %u", role->all,
                       role->limit, map.size);
    }

    struct argument *arguments = &decoded->arguments[decoded->argument_count];
    struct buffer **buffers = &decoded->buffers[decoded->argument_count];
    for (uint32_t index = 0; index < map.size; index++) {
        struct argument *argument = &arguments[index];
        *argument = (struct argument){0};
        if (!wire_text(&map.ptr[index].key, "a tensor's name", &argument->name, error))
            return false;
        struct td_error cause;
        if (!check_name(arguments, index, &cause) ||
            !role->read(&decoded->reader, &map.ptr[index].val, argument, &buffers[index], &cause)) {
            return td_fail(error, cause.code, "%s '%.*s': %s", role->one,
                           td_text_width(argument->name), argument->name.bytes, cause.message);
        }
    }
    decoded->argument_count += (int)map.size;
    return true;
}

bool decode_request(struct decoded *decoded, const msgpack_object_array *params,
                    const struct buffers *buffers, bool is_dry, struct td_error *error)
{
    struct request *request = &decoded->request;
    const msgpack_object *wanted = params->size > 2 ? &params->ptr[2] : NULL;
    decoded->argument_count = 0;
    decoded->reader = (struct tensor_reader){
        .buffers = buffers,
        .is_dry = is_dry,
        .list_limit = buffers->account->limits->list_elements,
    };

    if (!wire_text(&params->ptr[0], "the program", &request->program, error))
        return false;
    if (request->program.length > TD_MAX_PROGRAM_BYTES) {
        return td_fail(error, TD_LIMIT, "the limit program_bytes is %d, and the program has %zu",
                       TD_MAX_PROGRAM_BYTES, request->program.length);
    }
    if (!decode_arguments(decoded, &inputs, &params->ptr[1], error))
        return false;
    request->inputs = decoded->arguments;
    request->input_count = decoded->argument_count;
    if (!decode_arguments(decoded, &outputs, wanted, error))
        return false;
    request->outputs = decoded->arguments + request->input_count;
    request->output_count = decoded->argument_count - request->input_count;
    request->wants_last_value = wire_is_absent(wanted);
    return true;
}
