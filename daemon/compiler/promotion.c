#include "daemon/compiler/promotion.h"

#include "daemon/compiler/bare.h"
#include "daemon/compiler/elementwise.h"

static bool is_whole_and_fits(struct compiler *compiler, const struct bare *bare,
                              enum td_dtype dtype)
{
    struct bare_summary summary = bare_summarise(compiler, bare);
    return summary.whole && summary.lowest >= td_dtypes[dtype].lowest &&
           summary.highest <= td_dtypes[dtype].highest;
}

enum td_dtype promote_arithmetic(struct compiler *compiler, const struct value *operands, int count)
{
    bool has_i32 = false;
    for (const struct value *operand = operands; operand < operands + count; operand++) {
        bool is_tensor = operand->kind == VALUE_TENSOR;
        if (is_tensor ? operand->tensor->dtype == TD_F32
                      : !bare_summarise(compiler, operand->bare).whole)
            return TD_F32;
        has_i32 |= is_tensor && operand->tensor->dtype == TD_I32;
    }
    if (!has_i32)
        return TD_F32;

    for (const struct value *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == VALUE_BARE && !is_whole_and_fits(compiler, operand->bare, TD_I32)) {
            compile_fail(compiler, operand->source.bytes, TD_BAD_TYPE,
                         "%.*s does not fit i32: write it as a real number to compute in f32",
                         td_text_width(operand->source), operand->source.bytes);
        }
    }
    return TD_I32;
}

bool promote_shared(struct compiler *compiler, const struct value *operands, int count,
                    enum td_dtype *dtype)
{
    int first = 0;
    while (first < count && operands[first].kind != VALUE_TENSOR)
        first++;
    if (first == count)
        return false;

    *dtype = operands[first].tensor->dtype;
    for (const struct value *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == VALUE_TENSOR ? operand->tensor->dtype != *dtype
                                          : !is_whole_and_fits(compiler, operand->bare, *dtype))
            return false;
    }
    return true;
}

enum td_dtype promote_selection(struct compiler *compiler, const struct value *operands, int count)
{
    enum td_dtype dtype;
    if (promote_shared(compiler, operands, count, &dtype))
        return dtype;
    return promote_arithmetic(compiler, operands, count);
}

void require_broadcast(struct compiler *compiler, const struct value *operands, int count)
{
    for (const struct value *b = operands; b < operands + count; b++) {
        value_require_numeric(compiler, b);
        for (const struct value *a = operands; a < b; a++) {
            struct td_shape shape;
            if (shape_broadcast(value_shape(a), value_shape(b), &shape))
                continue;
            compile_fail(
                compiler, compiler->here, TD_BAD_SHAPE, "cannot broadcast %.*s %s with %.*s %s",
                td_text_width(a->source), a->source.bytes, td_shape_format(value_shape(a)).text,
                td_text_width(b->source), b->source.bytes, td_shape_format(value_shape(b)).text);
        }
    }
}

struct node *promote(struct compiler *compiler, const struct value *operand, enum td_dtype dtype)
{
    return build_cast(compiler, value_tensor(compiler, operand, dtype), dtype);
}
