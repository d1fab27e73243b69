#include "client/tensorctl/rpc.h"

#include "client/tensorctl/file.h"
#include "client/tensorctl/report.h"

#include <math.h>
#include <msgpack.h>
#include <pthread.h>
#include <time.h>

enum {
    QUERY_SECONDS = 5
};

/* The packer's callback. Its callers need not check, because it does not return from a failure. */
static int append(void *buffer, const char *bytes, size_t size)
{
    if (msgpack_sbuffer_write(buffer, bytes, size) != 0)
        fail(EXIT_FAILED, "out of memory");
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *bytes, size_t length)
{
    msgpack_pack_str(packer, length);
    msgpack_pack_str_body(packer, bytes, length);
}

static void pack(msgpack_packer *packer, json_t *value)
{
    const char *key;
    json_t *member;
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        msgpack_pack_map(packer, json_object_size(value));
        json_object_foreach (value, key, member) {
            pack_text(packer, key, strlen(key));
            pack(packer, member);
        }
        break;
    case JSON_ARRAY:
        msgpack_pack_array(packer, json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            pack(packer, json_array_get(value, i));
        break;
    case JSON_STRING:
        pack_text(packer, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        msgpack_pack_int64(packer, json_integer_value(value));
        break;
    case JSON_REAL:
        msgpack_pack_double(packer, json_real_value(value));
        break;
    case JSON_TRUE:
        msgpack_pack_true(packer);
        break;
    case JSON_FALSE:
        msgpack_pack_false(packer);
        break;
    case JSON_NULL:
        msgpack_pack_nil(packer);
        break;
    }
}

json_t *text_to_json(const char *bytes, size_t length)
{
    json_t *text = json_stringn(bytes, length);
    if (text)
        return text;
    char *ascii = allocated(strndup(bytes, length));
    for (char *byte = ascii; *byte; byte++) {
        if ((unsigned char)*byte >= 0x80)
            *byte = '?';
    }
    text = json_string(ascii);
    free(ascii);
    return text;
}

/* JSON has no numbers for NaN and the infinities. Python and JavaScript read these names back. */
static json_t *float_to_json(float value)
{
    if (isnan(value))
        return json_string("NaN");
    if (isinf(value))
        return json_string(value > 0 ? "Infinity" : "-Infinity");
    return json_real(float_as_written(value));
}

/* `bytes` need not be aligned. */
static json_t *elements_to_json(enum td_dtype dtype, const char *bytes, size_t size)
{
    json_t *list = json_array();
    size_t step = (size_t)td_dtype_size(dtype);
    for (size_t offset = 0; offset + step <= size; offset += step) {
        union {
            float f32;
            int32_t i32;
            int16_t i16;
            int8_t i8;
        } element;
        memcpy(&element, bytes + offset, step);
        double value = td_dtype_load(dtype, &element);
        json_array_append_new(list, dtype == TD_F32 ? float_to_json((float)value)
                                                    : json_integer((json_int_t)value));
    }
    return list;
}

json_t *array_to_json(const struct array *array)
{
    const struct td_layout *layout = &array->layout;
    json_t *shape = json_array();
    for (int axis = 0; axis < layout->shape.rank; axis++)
        json_array_append_new(shape, json_integer(layout->shape.size[axis]));
    json_t *tensor = json_pack("{s:s, s:o}", "dtype", td_dtype_name(layout->dtype), "shape", shape);
    if (array->data)
        json_object_set_new(
            tensor, "data",
            elements_to_json(layout->dtype, array->data, (size_t)td_layout_bytes(layout)));
    return tensor;
}

static json_t *to_json(const msgpack_object *value, enum td_dtype dtype);

static json_t *map_to_json(const msgpack_object_map *map)
{
    json_t *object = json_object();
    for (const msgpack_object_kv *pair = map->ptr; pair < map->ptr + map->size; pair++) {
        /* A tensor's dtype comes before its data. */
        enum td_dtype dtype = TD_U8;
        td_dtype_parse(td_text_of(member_text(object, "dtype")), &dtype);
        json_t *key = to_json(&pair->key, TD_U8);
        json_object_set_new(object, json_string_value(key), to_json(&pair->val, dtype));
        json_decref(key);
    }
    return object;
}

static json_t *to_json(const msgpack_object *value, enum td_dtype dtype)
{
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(value->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(value->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
        return float_to_json((float)value->via.f64);
    case MSGPACK_OBJECT_FLOAT64:
        return json_real(value->via.f64);
    case MSGPACK_OBJECT_STR:
        return text_to_json(value->via.str.ptr, value->via.str.size);
    case MSGPACK_OBJECT_BIN:
        return elements_to_json(dtype, value->via.bin.ptr, value->via.bin.size);
    case MSGPACK_OBJECT_MAP:
        return map_to_json(&value->via.map);
    case MSGPACK_OBJECT_ARRAY: {
        json_t *list = json_array();
        for (uint32_t i = 0; i < value->via.array.size; i++)
            json_array_append_new(list, to_json(&value->via.array.ptr[i], dtype));
        return list;
    }
    default:
        return json_null();
    }
}

tensord_status rpc_try(tensord *td, const char *method, json_t *params, json_t **result)
{
    msgpack_sbuffer packed = {0};
    if (params)
        pack(&(msgpack_packer){&packed, append}, params);
    const void *reply;
    size_t size;
    tensord_status status = tensord_call(td, method, packed.data, packed.size, &reply, &size);
    msgpack_sbuffer_destroy(&packed);
    *result = NULL;
    if (status != TENSORD_OK)
        return status;

    msgpack_unpacked unpacked = {0};
    if (msgpack_unpack_next(&unpacked, reply, size, NULL) != MSGPACK_UNPACK_SUCCESS)
        fail(EXIT_FAILED, "out of memory");
    *result = to_json(&unpacked.data, TD_U8);
    msgpack_unpacked_destroy(&unpacked);
    return TENSORD_OK;
}

struct query {
    tensord *td;
    const char *method;
    tensord_status status;
    json_t *result;
};

static void *make_query(void *argument)
{
    struct query *query = argument;
    query->status = rpc_try(query->td, query->method, NULL, &query->result);
    return NULL;
}

/* The library waits without limit, to connect as well as for a reply, so a thread does that. */
enum exit_code rpc_query(tensord *td, const char *method, json_t **result)
{
    /* Static, because a thread that is given up on outlives this call. */
    static struct query query;
    query = (struct query){.td = td, .method = method};
    pthread_t thread;
    if (pthread_create(&thread, NULL, make_query, &query) != 0)
        fail(EXIT_FAILED, "out of memory or threads");

    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += QUERY_SECONDS;
    if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) != 0) {
        complain("the daemon did not answer within %d seconds: it is stopped or stuck",
                 QUERY_SECONDS);
        *result = NULL;
        return EXIT_UNRESPONSIVE;
    }
    if (query.status != TENSORD_OK)
        complain("%s: %s", tensord_status_name(query.status), tensord_error(td));
    *result = query.result;
    return exit_code_for(query.status);
}

json_t *rpc_ask(tensord *td, const char *method)
{
    json_t *result;
    enum exit_code code = rpc_query(td, method, &result);
    if (code != EXIT_OK)
        quit(code);
    return result;
}

double member_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

void print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
    standard_output_flush();
    json_decref(value);
}
