#include "daemon/compiler/value.h"

#include "daemon/compiler/constant.h"

#include <math.h>

const char *value_describe(const struct value *value)
{
    switch (value->kind) {
    case VALUE_BOOLEAN:
        return value->boolean ? "True" : "False";
    case VALUE_STRING:
        return "a string";
    case VALUE_BARE:
        return value_is_number(value) ? "a number" : "a list";
    case VALUE_LIST:
        return "a list that is ragged or holds more than numbers";
    case VALUE_TENSOR:
        return "a tensor";
    default:
        return "None";
    }
}

void value_require_numeric(struct compiler *compiler, const struct value *value)
{
    if (value->kind != VALUE_TENSOR && value->kind != VALUE_BARE) {
        compile_fail(compiler, value->source.bytes, TD_BAD_PROGRAM,
                     "expected a tensor or numbers, not %s", value_describe(value));
    }
}

struct node *value_tensor(struct compiler *compiler, const struct value *value,
                          enum td_dtype dtype_if_bare)
{
    value_require_numeric(compiler, value);
    if (value->kind == VALUE_TENSOR)
        return value->tensor;
    return build_constant(compiler, value->bare, dtype_if_bare);
}

const struct td_shape *value_shape(const struct value *value)
{
    return value->kind == VALUE_TENSOR ? &value->tensor->shape : &value->bare->shape;
}

int64_t value_integer(struct compiler *compiler, const struct value *value, const char *role)
{
    if (!value_is_number(value)) {
        compile_fail(compiler, value->source.bytes, TD_BAD_PROGRAM,
                     "%s must be a bare number, not %s", role, value_describe(value));
    }
    double number = bare_number(compiler, value->bare);
    if (!isfinite(number) || number != floor(number)) {
        compile_fail(compiler, value->source.bytes, TD_BAD_PROGRAM,
                     "%s must have an integer value, not %.17g", role, number);
    }
    /* Far outside any shape, yet sums of a few such integers cannot overflow. */
    return (int64_t)fmax(-0x1p53, fmin(number, 0x1p53));
}
