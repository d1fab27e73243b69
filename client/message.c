#include "client/message.h"

static int append(void *context, const char *bytes, size_t size)
{
    struct td_message *message = context;
    if (msgpack_sbuffer_write(&message->bytes, bytes, size) != 0)
        message->failed = true;
    return 0;
}

/* Made anew for each value, so that the compiler sees the callback and inlines it. */
#define PACKER(message) (&(msgpack_packer){.data = (message), .callback = append})

void td_message_clear(struct td_message *message)
{
    msgpack_sbuffer_clear(&message->bytes);
    message->failed = false;
}

void td_message_destroy(struct td_message *message)
{
    msgpack_sbuffer_destroy(&message->bytes);
}

void td_put_nil(struct td_message *message)
{
    msgpack_pack_nil(PACKER(message));
}

void td_put_integer(struct td_message *message, int64_t value)
{
    msgpack_pack_int64(PACKER(message), value);
}

void td_put_double(struct td_message *message, double value)
{
    msgpack_pack_double(PACKER(message), value);
}

void td_put_text(struct td_message *message, const char *text)
{
    size_t length = strlen(text);
    msgpack_pack_str(PACKER(message), length);
    append(message, text, length);
}

void td_put_array(struct td_message *message, size_t count)
{
    msgpack_pack_array(PACKER(message), count);
}

void td_put_map(struct td_message *message, size_t count)
{
    msgpack_pack_map(PACKER(message), count);
}

void td_put_object(struct td_message *message, const msgpack_object *object)
{
    msgpack_pack_object(PACKER(message), *object);
}

void td_put_encoded(struct td_message *message, const void *bytes, size_t size)
{
    append(message, bytes, size);
}

struct td_text td_object_text(const msgpack_object *object)
{
    if (object->type == MSGPACK_OBJECT_STR)
        return (struct td_text){object->via.str.ptr, object->via.str.size};
    if (object->type == MSGPACK_OBJECT_BIN)
        return (struct td_text){object->via.bin.ptr, object->via.bin.size};
    return td_text_of("");
}

const msgpack_object *td_field(const msgpack_object *map, const char *key)
{
    static const msgpack_object nil = {.type = MSGPACK_OBJECT_NIL};
    if (map->type != MSGPACK_OBJECT_MAP)
        return &nil;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        if (td_text_is(td_object_text(&map->via.map.ptr[i].key), key))
            return &map->via.map.ptr[i].val;
    }
    return &nil;
}

uint64_t td_field_number(const msgpack_object *map, const char *key)
{
    const msgpack_object *value = td_field(map, key);
    return value->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value->via.u64 : 0;
}

msgpack_object_array td_object_items(const msgpack_object *array)
{
    return array->type == MSGPACK_OBJECT_ARRAY ? array->via.array : (msgpack_object_array){0};
}
