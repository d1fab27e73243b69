/*
 * What a function of the language is written with. A function checks its arguments and adds nodes
 * to the graph. Whatever fails does not return: it unwinds the whole compilation, whose memory is
 * one arena.
 */
#pragma once

#include "daemon/compiler/build.h"
#include "daemon/compiler/value.h"

enum {
    FUNCTION_MAX_PARAMETERS = 8,
};

struct call {
    struct compiler *compiler;
    const struct function *function;
    /* In the order of the signature. Those without a default are present. */
    struct value arguments[FUNCTION_MAX_PARAMETERS];
    int positional_count;
    bool has_keywords;
};

typedef struct value function_builder(struct call *call);

struct function {
    const char *name;
    /* Also tells the parser the parameters' names, and which have defaults. */
    const char *signature;
    const char *summary;
    function_builder *build;
    /* Tells apart the functions that share a builder. */
    int variant;
};

/* NULL if there is none. */
const struct function *function_find(struct td_text name);

/* For the parser: find the function, add each argument (the keyword may be empty), and build. */
struct call call_begin(struct compiler *compiler, struct td_text name);
void call_add(struct call *call, struct td_text keyword, struct value value);
struct value call_finish(struct call *call);

/* Reports "line:column: function: parameter " and then the message. */
__attribute__((noreturn, format(printf, 4, 5))) void
argument_fail(const struct call *call, int index, enum td_code code, const char *format, ...);

/* False if it is left out or None. */
bool argument_given(const struct call *call, int index);

/* A bare value becomes an f32 tensor. */
struct node *argument_tensor(struct call *call, int index);

int64_t argument_integer(struct call *call, int index);

/* By row-major index, from an argument that is known to be bare. */
int64_t argument_element(struct call *call, int index, int64_t element);

/* A number, or a flat list of at most `capacity`. Returns how many: 1 for a number. */
int argument_integers(struct call *call, int index, int64_t *integers, int capacity);
bool argument_is_list(const struct call *call, int index);

/* Checks an axis that came from that argument, and counts a negative one from the end. */
int argument_axis(const struct call *call, int index, int64_t axis, int rank);

/* True or False; false if not given. */
bool argument_flag(struct call *call, int index);

/* Which of the NULL-terminated `words` it is; `fallback` if not given. */
int argument_choice(const struct call *call, int index, const char *const *words, int fallback);
