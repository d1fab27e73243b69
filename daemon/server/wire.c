#include "daemon/server/wire.h"

#include <math.h>
#include <stdio.h>

const char *wire_kind(const msgpack_object *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        return "nil";
    case MSGPACK_OBJECT_BOOLEAN:
        return "a boolean";
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return "an integer";
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return "a float";
    case MSGPACK_OBJECT_STR:
        return "text";
    case MSGPACK_OBJECT_BIN:
        return "bin";
    case MSGPACK_OBJECT_ARRAY:
        return "a list";
    case MSGPACK_OBJECT_MAP:
        return "a map";
    case MSGPACK_OBJECT_EXT:
        break;
    }
    return "an extension";
}

bool wire_is_absent(const msgpack_object *value)
{
    return !value || value->type == MSGPACK_OBJECT_NIL;
}

bool wire_text(const msgpack_object *value, const char *what, struct td_text *text,
               struct td_error *error)
{
    if (value->type == MSGPACK_OBJECT_STR)
        *text = (struct td_text){value->via.str.ptr, value->via.str.size};
    else if (value->type == MSGPACK_OBJECT_BIN)
        *text = (struct td_text){value->via.bin.ptr, value->via.bin.size};
    else
        return wire_refuse(value, what, "text", error);
    return true;
}

bool wire_as_number(const msgpack_object *value, double *number)
{
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *number = (double)value->via.u64;
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *number = (double)value->via.i64;
    else if (value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64)
        *number = value->via.f64;
    else
        return false;
    return true;
}

bool wire_integer(const msgpack_object *value, const char *what, int64_t *integer,
                  struct td_error *error)
{
    double number;
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        /* Whatever is this large fails the check that comes next. */
        *integer = value->via.u64 > INT64_MAX ? INT64_MAX : (int64_t)value->via.u64;
    } else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        *integer = value->via.i64;
    } else if (wire_as_number(value, &number) && fabs(number) <= 0x1p53 &&
               number == trunc(number)) {
        *integer = (int64_t)number;
    } else {
        return wire_refuse(value, what, "an integer", error);
    }
    return true;
}

bool wire_map(const msgpack_object *value, const char *what, msgpack_object_map *map,
              struct td_error *error)
{
    *map = (msgpack_object_map){0};
    if (wire_is_absent(value) || (value->type == MSGPACK_OBJECT_ARRAY && !value->via.array.size))
        return true;
    if (value->type != MSGPACK_OBJECT_MAP)
        return wire_refuse(value, what, "a map", error);
    *map = value->via.map;
    return true;
}

static bool refuse_key(struct td_text key, const char *what, const char *const *keys, int key_count,
                       struct td_error *error)
{
    char known[96];
    int length = 0;
    for (int index = 0; index < key_count; index++) {
        length += snprintf(known + length, sizeof known - (size_t)length, "%s%s", index ? ", " : "",
                           keys[index]);
    }
    return td_fail(error, TD_BAD_REQUEST, "unknown key '%.*s' in %s, which takes %s",
                   td_text_width(key), key.bytes, what, known);
}

bool wire_fields(const msgpack_object *value, const char *what, const char *const *keys,
                 int key_count, const msgpack_object **fields, struct td_error *error)
{
    for (int index = 0; index < key_count; index++)
        fields[index] = NULL;
    msgpack_object_map map;
    if (!wire_map(value, what, &map, error))
        return false;

    unsigned seen = 0;
    for (uint32_t pair = 0; pair < map.size; pair++) {
        struct td_text key;
        if (!wire_text(&map.ptr[pair].key, "a key", &key, error))
            return false;
        int index = 0;
        while (index < key_count && !td_text_is(key, keys[index]))
            index++;
        if (index == key_count)
            return refuse_key(key, what, keys, key_count, error);
        if (seen & 1U << index)
            return td_fail(error, TD_BAD_REQUEST, "key '%s' comes twice in %s", keys[index], what);
        seen |= 1U << index;
        if (!wire_is_absent(&map.ptr[pair].val))
            fields[index] = &map.ptr[pair].val;
    }
    return true;
}
