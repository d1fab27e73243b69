#include "daemon/compiler/arithmetic.h"

#include "daemon/compiler/bare.h"
#include "daemon/compiler/elementwise.h"
#include "daemon/compiler/promotion.h"
#include "daemon/compiler/range.h"

static struct node *build_in(struct compiler *compiler, enum operation operation,
                             enum td_dtype dtype, const struct value operands[2])
{
    struct node *left = promote(compiler, &operands[0], dtype);
    struct node *right = promote(compiler, &operands[1], dtype);
    struct elementwise elementwise = {operation, lanes_for(dtype)};
    enum td_dtype result = operation_is_comparison(operation) ? TD_U8 : dtype;
    return build_elementwise(compiler, elementwise, result, left, right);
}

static struct node *build_promoted(struct compiler *compiler, const struct infix *infix,
                                   const struct value operands[2])
{
    return build_in(compiler, infix->operation, promote_arithmetic(compiler, operands, 2),
                    operands);
}

/*
 * No integer lies between a threshold and the whole number on the right side of it. Compared with
 * that instead, narrow integers can stay in narrow lanes.
 */
static struct node *build_ordering(struct compiler *compiler, const struct infix *infix,
                                   const struct value operands[2])
{
    enum td_dtype dtype = promote_arithmetic(compiler, operands, 2);
    struct value compared[] = {operands[0], operands[1]};
    for (int side = 0; side < 2; side++) {
        const struct value *other = &operands[1 - side];
        if (!value_is_number(&operands[side]) || other->kind != VALUE_TENSOR ||
            !range_is_short(range_of_node(compiler, other->tensor)))
            continue;
        bool floors_right = infix->operation == OP_GREATER || infix->operation == OP_LESS_EQUAL;
        enum formula_kind rounding = floors_right == (side == 1) ? FORMULA_FLOOR : FORMULA_CEIL;
        if (!bare_summarise(compiler, operands[side].bare).integers)
            compared[side] = bare_fold(compiler, rounding, &operands[side], &operands[side]);
    }
    return build_in(compiler, infix->operation, dtype, compared);
}

static struct node *build_quotient(struct compiler *compiler, const struct infix *infix,
                                   const struct value operands[2])
{
    if (infix->formula == FORMULA_FLOOR_DIVIDE) {
        compile_fail(compiler, compiler->here, TD_BAD_PROGRAM,
                     "'//' is for bare numbers: on tensors, write floor(a / b)");
    }
    return build_in(compiler, infix->operation, TD_F32, operands);
}

static struct node *build_power(struct compiler *compiler, const struct infix *infix,
                                const struct value operands[2])
{
    const struct value *exponent = &operands[1];
    if (value_is_number(exponent)) {
        struct bare_summary summary = bare_summarise(compiler, exponent->bare);
        if (summary.integers && summary.lowest == 2)
            return build_in(compiler, OP_MULTIPLY, TD_F32, (struct value[]){*operands, *operands});
    }
    bool is_uniform = td_shape_elements(value_shape(exponent)) == 1;
    return build_in(compiler, is_uniform ? OP_POW_UNIFORM : infix->operation, TD_F32, operands);
}

static const char *describe_type(struct compiler *compiler, const struct value *operand)
{
    if (operand->kind == VALUE_TENSOR)
        return td_dtype_name(operand->tensor->dtype);
    if (bare_summarise(compiler, operand->bare).whole)
        return "a whole number that does not fit";
    return "a real number (cast it, as in u8(k))";
}

static struct node *build_bitwise(struct compiler *compiler, const struct infix *infix,
                                  const struct value operands[2])
{
    enum td_dtype dtype;
    if (!promote_shared(compiler, operands, 2, &dtype) || dtype == TD_F32) {
        compile_fail(compiler, compiler->here, TD_BAD_TYPE,
                     "'%s' needs one integer dtype, not %s and %s", infix->symbol,
                     describe_type(compiler, &operands[0]), describe_type(compiler, &operands[1]));
    }
    return build_in(compiler, infix->operation, dtype, operands);
}

static const struct infix infixes[] = {
    {"+", PRECEDENCE_SUM, OP_ADD, FORMULA_ADD, build_promoted},
    {"-", PRECEDENCE_SUM, OP_SUBTRACT, FORMULA_SUBTRACT, build_promoted},
    {"*", PRECEDENCE_PRODUCT, OP_MULTIPLY, FORMULA_MULTIPLY, build_promoted},
    {"/", PRECEDENCE_PRODUCT, OP_DIVIDE, FORMULA_DIVIDE, build_quotient},
    {"//", PRECEDENCE_PRODUCT, OP_DIVIDE, FORMULA_FLOOR_DIVIDE, build_quotient},
    {"**", PRECEDENCE_POWER, OP_POW, FORMULA_POWER, build_power},
    {"&", PRECEDENCE_AND, OP_AND, FORMULA_AND, build_bitwise},
    {"|", PRECEDENCE_OR, OP_OR, FORMULA_OR, build_bitwise},
    {"<", PRECEDENCE_COMPARISON, OP_LESS, FORMULA_LITERAL, build_ordering},
    {"<=", PRECEDENCE_COMPARISON, OP_LESS_EQUAL, FORMULA_LITERAL, build_ordering},
    {">", PRECEDENCE_COMPARISON, OP_GREATER, FORMULA_LITERAL, build_ordering},
    {">=", PRECEDENCE_COMPARISON, OP_GREATER_EQUAL, FORMULA_LITERAL, build_ordering},
    {"==", PRECEDENCE_COMPARISON, OP_EQUAL, FORMULA_LITERAL, build_promoted},
    {"!=", PRECEDENCE_COMPARISON, OP_NOT_EQUAL, FORMULA_LITERAL, build_promoted},
};

const struct infix *infix_find(struct td_text symbol)
{
    for (size_t i = 0; i < sizeof infixes / sizeof *infixes; i++) {
        if (*infixes[i].symbol == *symbol.bytes && td_text_is(symbol, infixes[i].symbol))
            return &infixes[i];
    }
    return NULL;
}

static bool folds(struct compiler *compiler, const struct infix *infix, const struct value *operand)
{
    if (!value_is_number(operand) || infix->formula == FORMULA_LITERAL)
        return false;
    return infix->build != build_bitwise || bare_summarise(compiler, operand->bare).whole;
}

struct value infix_apply(struct compiler *compiler, const struct infix *infix,
                         const struct value *left, const struct value *right)
{
    if (folds(compiler, infix, left) && folds(compiler, infix, right))
        return bare_fold(compiler, infix->formula, left, right);
    const struct value operands[] = {*left, *right};
    require_broadcast(compiler, operands, 2);
    return value_of_tensor(infix->build(compiler, infix, operands));
}

static struct value apply_unary(struct compiler *compiler, enum operation operation,
                                enum formula_kind formula, const struct value *operand)
{
    if (value_is_number(operand))
        return bare_fold(compiler, formula, operand, operand);
    value_require_numeric(compiler, operand);
    enum td_dtype dtype = promote_arithmetic(compiler, operand, 1);
    struct elementwise elementwise = {operation, lanes_for(dtype)};
    struct node *x = promote(compiler, operand, dtype);
    return value_of_tensor(build_elementwise(compiler, elementwise, dtype, x, NULL));
}

struct value arithmetic_negate(struct compiler *compiler, const struct value *operand)
{
    return apply_unary(compiler, OP_NEGATE, FORMULA_NEGATE, operand);
}

struct value arithmetic_abs(struct compiler *compiler, const struct value *operand)
{
    return apply_unary(compiler, OP_ABS, FORMULA_ABS, operand);
}
