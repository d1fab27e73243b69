/* Requests and replies as JSON. */
#pragma once

#include "client/tensorctl/array.h"
#include "client/tensorctl/report.h"

#include <jansson.h>

/* `params` may be NULL. A tensor's bytes in the result become a list of numbers. */
tensord_status rpc_try(tensord *td, const char *method, json_t *params, json_t **result);

/*
 * For a method without parameters that the daemon answers at once. Prints the cause of a failure.
 * After EXIT_UNRESPONSIVE, `td` is still in use: it must not be used again, or closed.
 */
enum exit_code rpc_query(tensord *td, const char *method, json_t **result);

/* The result of a method that takes no parameters, or the end of the process. */
json_t *rpc_ask(tensord *td, const char *method);

/* 0 or "" for a member that is missing. */
double member_number(const json_t *object, const char *key);
const char *member_text(const json_t *object, const char *key);

/* Takes any bytes: those that are not UTF-8 become question marks. */
json_t *text_to_json(const char *bytes, size_t length);

/* Its dtype and shape, and its elements if it has any memory. */
json_t *array_to_json(const struct array *array);

/* Prints one line, and frees `value`. */
void print_json(json_t *value);
