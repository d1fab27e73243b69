/* The functions that work element by element. */
#include "daemon/compiler/elementwise.h"

#include "daemon/compiler/arithmetic.h"
#include "daemon/compiler/bare.h"
#include "daemon/compiler/builders.h"
#include "daemon/compiler/promotion.h"

#include <math.h>

struct value function_float_unary(struct call *call)
{
    struct node *x = argument_tensor(call, 0);
    return value_of_tensor(build_float(call->compiler, call->function->variant, x, NULL));
}

struct value function_abs(struct call *call)
{
    return arithmetic_abs(call->compiler, &call->arguments[0]);
}

struct value function_pow(struct call *call)
{
    const struct infix *power = infix_find(td_text_of("**"));
    return infix_apply(call->compiler, power, &call->arguments[0], &call->arguments[1]);
}

struct value function_relu(struct call *call)
{
    struct node *x = argument_tensor(call, 0);
    struct elementwise relu = {OP_RELU, lanes_for(x->dtype)};
    return value_of_tensor(build_elementwise(call->compiler, relu, x->dtype, x, NULL));
}

struct value function_prelu(struct call *call)
{
    require_broadcast(call->compiler, call->arguments, 2);
    struct node *x = argument_tensor(call, 0);
    return value_of_tensor(build_float(call->compiler, OP_PRELU, x, argument_tensor(call, 1)));
}

/* Applies OP_MAX or OP_MIN between the first argument and each further one in turn. */
static struct value bound(struct call *call, const enum operation *operations, int count)
{
    struct compiler *compiler = call->compiler;
    const struct value *arguments = call->arguments;
    require_broadcast(compiler, arguments, count + 1);

    bool all_numbers = true;
    for (int i = 0; i <= count; i++)
        all_numbers &= value_is_number(&arguments[i]);
    if (all_numbers) {
        struct value number = arguments[0];
        for (int i = 0; i < count; i++) {
            enum formula_kind kind = operations[i] == OP_MAX ? FORMULA_MAX : FORMULA_MIN;
            number = bare_fold(compiler, kind, &number, &arguments[i + 1]);
        }
        return number;
    }

    enum td_dtype dtype = promote_selection(compiler, arguments, count + 1);
    struct node *x = promote(compiler, &arguments[0], dtype);
    for (int i = 0; i < count; i++) {
        struct elementwise elementwise = {operations[i], lanes_for(dtype)};
        x = build_elementwise(compiler, elementwise, dtype, x,
                              promote(compiler, &arguments[i + 1], dtype));
    }
    return value_of_tensor(x);
}

struct value function_extreme(struct call *call)
{
    return bound(call, (enum operation[]){call->function->variant}, 1);
}

struct value function_clip(struct call *call)
{
    return bound(call, (enum operation[]){OP_MAX, OP_MIN}, 2);
}

static bool is_written_zero(struct compiler *compiler, const struct value *value)
{
    if (!value_is_number(value))
        return false;
    struct bare_summary summary = bare_summarise(compiler, value->bare);
    return summary.integers && summary.lowest == 0 && !signbit(summary.lowest);
}

/* Picks and merges do nothing else, so integer lanes serve every dtype. */
static struct node *move_bits(struct compiler *compiler, enum operation operation,
                              struct node *left, struct node *right)
{
    return build_elementwise(compiler, (struct elementwise){operation, LANES_I32}, right->dtype,
                             left, right);
}

struct value function_where(struct call *call)
{
    struct compiler *compiler = call->compiler;
    require_broadcast(compiler, call->arguments, 3);
    struct node *condition = argument_tensor(call, 0);
    if (condition->dtype == TD_F32) {
        struct node *zero = build_filled(compiler, TD_F32, &(struct td_shape){0}, 0);
        condition = build_float(compiler, OP_NOT_EQUAL, condition, zero);
    }

    enum td_dtype dtype = promote_selection(compiler, &call->arguments[1], 2);
    struct node *a = promote(compiler, &call->arguments[1], dtype);
    struct node *b = promote(compiler, &call->arguments[2], dtype);
    /* A pick leaves zeros where it takes nothing. */
    if (is_written_zero(compiler, &call->arguments[2]))
        return value_of_tensor(move_bits(compiler, OP_PICK_IF, condition, a));
    b = move_bits(compiler, OP_PICK_UNLESS, condition, b);
    if (is_written_zero(compiler, &call->arguments[1]))
        return value_of_tensor(b);
    a = move_bits(compiler, OP_PICK_IF, condition, a);
    return value_of_tensor(move_bits(compiler, OP_MERGE, a, b));
}

struct value function_cast(struct call *call)
{
    return value_of_tensor(promote(call->compiler, &call->arguments[0], call->function->variant));
}
