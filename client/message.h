/* Writing MessagePack into memory that is reused, and looking into what was read. */
#pragma once

#include "proto/text.h"

#include <msgpack.h>

/* A zeroed one is empty. Running out of memory sets `failed`, so writers check once, at the end. */
struct td_message {
    msgpack_sbuffer bytes;
    bool failed;
};

void td_message_clear(struct td_message *message);
void td_message_destroy(struct td_message *message);

void td_put_nil(struct td_message *message);
void td_put_integer(struct td_message *message, int64_t value);
void td_put_double(struct td_message *message, double value);
void td_put_text(struct td_message *message, const char *text);
void td_put_array(struct td_message *message, size_t count);
void td_put_map(struct td_message *message, size_t count);
void td_put_object(struct td_message *message, const msgpack_object *object);
void td_put_encoded(struct td_message *message, const void *bytes, size_t size);

/* These give an empty text, nil, 0 or no items for what is missing or of another type. */
struct td_text td_object_text(const msgpack_object *object);
const msgpack_object *td_field(const msgpack_object *map, const char *key);
uint64_t td_field_number(const msgpack_object *map, const char *key);
msgpack_object_array td_object_items(const msgpack_object *array);
