/* Reads the plain values of an unpacked message. `what` names the value in an error. */
#pragma once

#include "proto/error.h"

#include <msgpack.h>

/* Such as "a map", for errors. */
const char *wire_kind(const msgpack_object *value);

static inline bool wire_refuse(const msgpack_object *value, const char *what, const char *wanted,
                               struct td_error *error)
{
    return td_fail(error, TD_BAD_REQUEST, "%s must be %s, not %s", what, wanted, wire_kind(value));
}

/* An optional value may be left out or be nil. */
bool wire_is_absent(const msgpack_object *value);

/* From str or bin. */
bool wire_text(const msgpack_object *value, const char *what, struct td_text *text,
               struct td_error *error);

bool wire_as_number(const msgpack_object *value, double *number);

/* Takes a whole float too: JavaScript sends every number past 32 bits as one. */
bool wire_integer(const msgpack_object *value, const char *what, int64_t *integer,
                  struct td_error *error);

/* Takes nil as an empty map, and an empty array too, which is what Lua and PHP make of one. */
bool wire_map(const msgpack_object *value, const char *what, msgpack_object_map *map,
              struct td_error *error);

/*
 * Sorts a map's values into `fields`, in the order of `keys`, with NULL for those that are absent.
 * Any other key, or one that comes twice, is an error.
 */
bool wire_fields(const msgpack_object *value, const char *what, const char *const *keys,
                 int key_count, const msgpack_object **fields, struct td_error *error);
