/* The functions of the language. The parser and the `functions` method both read this table. */
#include "daemon/compiler/builders.h"
#include "daemon/compiler/catalogue.h"

static const struct function functions[] = {
    {"abs", "abs(x)", "The absolute value.", function_abs, 0},
    {"max", "max(a, b)", "The larger at each position; NaN wins.", function_extreme, OP_MAX},
    {"min", "min(a, b)", "The smaller at each position; NaN wins.", function_extreme, OP_MIN},
    {"clip", "clip(x, lo, hi)", "min(max(x, lo), hi).", function_clip, 0},
    {"pow", "pow(x, p)", "x to the power p.", function_pow, 0},

    {"relu", "relu(x)", "max(x, 0).", function_relu, 0},
    {"prelu", "prelu(x, slope)", "x * slope where x < 0, else x.", function_prelu, 0},
    {"sigmoid", "sigmoid(x)", "1 / (1 + exp(-x)).", function_float_unary, OP_SIGMOID},
    {"tanh", "tanh(x)", "The hyperbolic tangent.", function_float_unary, OP_TANH},
    {"softmax", "softmax(x, axis=-1)", "exp(x), scaled to sum to 1 along an axis.",
     function_softmax, 0},

    {"sqrt", "sqrt(x)", "The square root.", function_float_unary, OP_SQRT},
    {"exp", "exp(x)", "e to the power x.", function_float_unary, OP_EXP},
    {"log", "log(x)", "The natural logarithm.", function_float_unary, OP_LOG},
    {"log10", "log10(x)", "The logarithm to base 10.", function_float_unary, OP_LOG10},
    {"round", "round(x)", "The nearest integer, half to even.", function_float_unary, OP_ROUND},
    {"floor", "floor(x)", "Rounds down.", function_float_unary, OP_FLOOR},
    {"ceil", "ceil(x)", "Rounds up.", function_float_unary, OP_CEIL},

    {"where", "where(c, a, b)", "a where c is not zero, else b.", function_where, 0},

    {"f32", "f32(x)", "Converts to 32-bit floats.", function_cast, TD_F32},
    {"i32", "i32(x)", "Rounds and saturates to signed 32 bits.", function_cast, TD_I32},
    {"i16", "i16(x)", "Rounds and saturates to signed 16 bits.", function_cast, TD_I16},
    {"u16", "u16(x)", "Rounds and saturates to unsigned 16 bits.", function_cast, TD_U16},
    {"i8", "i8(x)", "Rounds and saturates to signed 8 bits.", function_cast, TD_I8},
    {"u8", "u8(x)", "Rounds and saturates to unsigned 8 bits.", function_cast, TD_U8},

    {"sum", "sum(x, axis=None, keepdims=False)", "The sum over some axes, or all.", function_sum,
     0},
    {"mean", "mean(x, axis=None, keepdims=False)", "The mean over some axes, or all.",
     function_mean, 0},
    {"amax", "amax(x, axis=None, keepdims=False)", "The largest element over some axes, or all.",
     function_amax, 0},
    {"amin", "amin(x, axis=None, keepdims=False)", "The smallest element over some axes, or all.",
     function_amin, 0},
    {"argmax", "argmax(x, axis=None, keepdims=False)", "The index of the first largest element.",
     function_argmax, 0},
    {"argmin", "argmin(x, axis=None, keepdims=False)", "The index of the first smallest element.",
     function_argmin, 0},

    {"transpose", "transpose(x, axes=None)", "Reorders the axes; by default, reverses them.",
     function_transpose, 0},
    {"reshape", "reshape(x, shape)", "The same elements in a new shape; one size may be -1.",
     function_reshape, 0},
    {"pad", "pad(x, widths, value=0)", "Adds a border, given [before, after] for each axis.",
     function_pad, 0},
    {"concat", "concat(tensors, axis=0)", "Joins a list of tensors along an axis.", function_concat,
     0},
    {"take", "take(table, i, axis=0)", "Looks up along an axis, with i clamped.", function_take, 0},
    {"flatnonzero", "flatnonzero(x, size)",
     "The row-major indices of the first elements that are not 0, then -1s.", function_flatnonzero,
     0},

    {"maxpool", "maxpool(x, kernel, stride=1, pad=0, ceil=False, layout=\"chw\")",
     "The largest element of each window.", function_maxpool, 0},
    {"avgpool", "avgpool(x, kernel, stride=1, pad=0, ceil=False, layout=\"chw\", count_pad=False)",
     "The mean of each window.", function_avgpool, 0},
    {"filter2d", "filter2d(x, weights, layout=None)",
     "Correlates with a kernel of odd sizes, reflecting at the border.", function_filter2d, 0},
    {"resize", "resize(x, size, mode=\"linear\", layout=None)",
     "Scales to [h, w] by \"nearest\", \"linear\" or \"area\".", function_resize, 0},
    {"yuv_to_rgb", "yuv_to_rgb(frame, format, matrix=\"bt601\", range=\"limited\")",
     "Converts \"nv12\", \"nv21\", \"i420\" or \"yuyv\" to u8 [H, W, 3].", function_yuv_to_rgb, 0},
};

int catalogue_count(void)
{
    return sizeof functions / sizeof *functions;
}

struct function_summary catalogue_entry(int index)
{
    const struct function *function = &functions[index];
    return (struct function_summary){function->name, function->signature, function->summary};
}

const struct function *function_find(struct td_text name)
{
    for (int i = 0; i < catalogue_count(); i++) {
        if (td_text_is(name, functions[i].name))
            return &functions[i];
    }
    return NULL;
}
