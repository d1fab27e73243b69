/* Matches a call's arguments to the function's signature, and reads them. */
#include "daemon/compiler/bare.h"
#include "daemon/compiler/function.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct parameter {
    /* Empty past the last one. */
    struct td_text name;
    bool required;
};

static struct parameter parameter_at(const struct function *function, int index)
{
    const char *at = strchr(function->signature, '(') + 1;
    for (; index > 0 && *at != ')'; index--) {
        at += strcspn(at, ",)");
        at += strspn(at, ", ");
    }
    size_t length = strcspn(at, "=,)");
    return (struct parameter){{at, length}, length > 0 && at[length] != '='};
}

struct call call_begin(struct compiler *compiler, struct td_text name)
{
    const struct function *function = function_find(name);
    if (!function) {
        compile_fail(compiler, name.bytes, TD_BAD_PROGRAM, "there is no function '%.*s'",
                     td_text_width(name), name.bytes);
    }
    return (struct call){.compiler = compiler, .function = function};
}

static int keyword_index(const struct call *call, struct td_text keyword)
{
    for (int index = 0;; index++) {
        struct td_text name = parameter_at(call->function, index).name;
        if (td_text_equal(name, keyword))
            return index;
        if (name.length == 0) {
            compile_fail(call->compiler, keyword.bytes, TD_BAD_PROGRAM,
                         "%s has no parameter '%.*s'", call->function->signature,
                         td_text_width(keyword), keyword.bytes);
        }
    }
}

void call_add(struct call *call, struct td_text keyword, struct value value)
{
    const char *signature = call->function->signature;
    int index = call->positional_count;
    if (keyword.length > 0) {
        index = keyword_index(call, keyword);
        call->has_keywords = true;
    } else if (call->has_keywords) {
        compile_fail(call->compiler, value.source.bytes, TD_BAD_PROGRAM,
                     "an argument without a name follows one with a name");
    } else if (parameter_at(call->function, call->positional_count++).name.length == 0) {
        compile_fail(call->compiler, value.source.bytes, TD_BAD_PROGRAM,
                     "too many arguments for %s", signature);
    }
    if (call->arguments[index].kind != VALUE_ABSENT) {
        compile_fail(call->compiler, keyword.bytes, TD_BAD_PROGRAM, "%s is given '%.*s' twice",
                     signature, td_text_width(keyword), keyword.bytes);
    }
    call->arguments[index] = value;
}

struct value call_finish(struct call *call)
{
    for (int index = call->positional_count; parameter_at(call->function, index).required;
         index++) {
        if (call->arguments[index].kind == VALUE_ABSENT)
            argument_fail(call, index, TD_BAD_PROGRAM, "is missing: %s", call->function->signature);
    }
    return call->function->build(call);
}

void argument_fail(const struct call *call, int index, enum td_code code, const char *format, ...)
{
    char cause[sizeof call->compiler->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    const struct value *argument = &call->arguments[index];
    const char *place =
        argument->kind == VALUE_ABSENT ? call->compiler->here : argument->source.bytes;
    struct td_text name = parameter_at(call->function, index).name;
    compile_fail(call->compiler, place, code, "%s: %.*s %s", call->function->name,
                 td_text_width(name), name.bytes, cause);
}

bool argument_given(const struct call *call, int index)
{
    enum value_kind kind = call->arguments[index].kind;
    return kind != VALUE_ABSENT && kind != VALUE_NONE;
}

struct node *argument_tensor(struct call *call, int index)
{
    return value_tensor(call->compiler, &call->arguments[index], TD_F32);
}

static int64_t integer_in(struct call *call, int index, const struct value *value)
{
    char role[64];
    struct td_text name = parameter_at(call->function, index).name;
    snprintf(role, sizeof role, "%s: %.*s", call->function->name, td_text_width(name), name.bytes);
    return value_integer(call->compiler, value, role);
}

int64_t argument_integer(struct call *call, int index)
{
    return integer_in(call, index, &call->arguments[index]);
}

int64_t argument_element(struct call *call, int index, int64_t element)
{
    struct value number = bare_element(call->compiler, &call->arguments[index], element);
    return integer_in(call, index, &number);
}

bool argument_is_list(const struct call *call, int index)
{
    const struct value *argument = &call->arguments[index];
    return argument->kind == VALUE_LIST ||
           (argument->kind == VALUE_BARE && !value_is_number(argument));
}

int argument_integers(struct call *call, int index, int64_t *integers, int capacity)
{
    const struct value *argument = &call->arguments[index];
    if (argument->kind != VALUE_BARE || argument->bare->shape.rank > 1) {
        argument_fail(call, index, TD_BAD_PROGRAM,
                      "must be a bare number or a flat list of them, not %s",
                      argument->kind == VALUE_BARE ? "a nested list" : value_describe(argument));
    }
    int64_t count = td_shape_elements(&argument->bare->shape);
    if (count > capacity) {
        argument_fail(call, index, TD_BAD_PROGRAM, "has %" PRId64 " numbers, and takes %d at most",
                      count, capacity);
    }
    for (int i = 0; i < count; i++)
        integers[i] = argument_element(call, index, i);
    return (int)count;
}

int argument_axis(const struct call *call, int index, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        argument_fail(call, index, TD_BAD_SHAPE, "%" PRId64 " is out of range for rank %d", axis,
                      rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

bool argument_flag(struct call *call, int index)
{
    const struct value *argument = &call->arguments[index];
    if (!argument_given(call, index))
        return false;
    if (argument->kind != VALUE_BOOLEAN)
        argument_fail(call, index, TD_BAD_PROGRAM, "must be True or False, not %s",
                      value_describe(argument));
    return argument->boolean;
}

int argument_choice(const struct call *call, int index, const char *const *words, int fallback)
{
    const struct value *argument = &call->arguments[index];
    if (!argument_given(call, index) && !parameter_at(call->function, index).required)
        return fallback;
    for (int i = 0; words[i] && argument->kind == VALUE_STRING; i++) {
        if (td_text_is(argument->string, words[i]))
            return i;
    }

    char choices[128];
    size_t used = 0;
    for (int i = 0; words[i] && used < sizeof choices; i++) {
        const char *separator = words[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(choices + used, sizeof choices - used, "%s\"%s\"",
                                 i == 0 ? "" : separator, words[i]);
    }
    argument_fail(call, index, TD_BAD_PROGRAM, "must be %s, not %.*s", choices,
                  td_text_width(argument->source), argument->source.bytes);
}
