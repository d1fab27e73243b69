/*
 * What is timed. To add a row, list it here, and write its plain loop in loops.c. The libraries in
 * bench/libraries/ get their inputs from here, and know a row by its name.
 */
#include "bench/rivals.h"

/* clang-format off */

#define F32(name, form) {name, TENSORD_DTYPE_F32, form, -4, 4}
#define POSITIVE(name, form) {name, TENSORD_DTYPE_F32, form, 0.01, 1}
#define I32(name) {name, TENSORD_DTYPE_I32, PLANES, -40000, 40000}
#define I8(name, form) {name, TENSORD_DTYPE_I8, form, -128, 128}
#define U8_FRAME(name) {name, TENSORD_DTYPE_U8, FRAME, 0, 256}

#define BYTES &bytes_moved, &bytes_streamed

#define BINARY(name, expression, form, symbol, has_relu)                                   \
    {name, "out = " expression, {F32("x", PLANES), POSITIVE("y", form)}, F32("out", PLANES), \
     &loop_binary, {BYTES, &loop_binary, &xnnpack_binary},                                  \
     .arithmetic = (symbol), .relu = (has_relu)}

#define FOUR_WAYS(name, expression, symbol)                                     \
    BINARY(name, expression, PLANES, symbol, false),                            \
    BINARY(name " relu", "relu(" expression ")", PLANES, symbol, true),         \
    BINARY(name " broadcast", expression, PER_CHANNEL, symbol, false),          \
    BINARY(name " relu broadcast", "relu(" expression ")", PER_CHANNEL, symbol, true)

#define MAXPOOL(step)                                                                         \
    {"maxpool i8 stride " #step, "out = maxpool(x, 3, stride=" #step ", pad=1, layout='chw')", \
     {I8("x", PLANES)}, I8("out", POOLED),                                                    \
     &loop_maxpool, {BYTES, &loop_maxpool, &xnnpack_maxpool, &xnnpack_maxpool_nhwc},          \
     .stride = (step)}

static const struct size tiny = {"tiny", .channels = 1, .height = 4, .width = 4};

const struct row rows[] = {
    FOUR_WAYS("add", "x + y", '+'),
    FOUR_WAYS("sub", "x - y", '-'),
    FOUR_WAYS("mul", "x * y", '*'),
    FOUR_WAYS("div", "x / y", '/'),
    FOUR_WAYS("max", "max(x, y)", '>'),

    {"mul i32", "out = x * y", {I32("x"), I32("y")}, I32("out"),
     &loop_multiply_i32, .rivals = {BYTES, &loop_multiply_i32}},

    {"relu", "out = relu(x)", {F32("x", PLANES)}, F32("out", PLANES),
     &loop_relu, .rivals = {BYTES, &loop_relu, &xnnpack_relu}},

    {"prelu", "out = prelu(x, w)", {F32("x", PLANES), POSITIVE("w", PER_CHANNEL)},
     F32("out", PLANES), &loop_prelu, .rivals = {BYTES, &loop_prelu, &xnnpack_prelu}},

    {"pow", "out = pow(x, 2.2)", {POSITIVE("x", PLANES)}, F32("out", PLANES),
     &loop_gamma, {BYTES, &loop_fused_gamma, &libmvec_gamma, &sleef_gamma}, .tolerance = 6e-7f},

    {"pow clipped", "out = clip(pow(a * x + b, 2.2), 0, 1)",
     {POSITIVE("x", PLANES), POSITIVE("a", SCALAR), POSITIVE("b", SCALAR)}, F32("out", PLANES),
     &loop_gamma, {BYTES, &loop_fused_gamma, &libmvec_gamma, &sleef_gamma}, .tolerance = 6e-7f},

    MAXPOOL(1),
    MAXPOOL(2),

    {"residual", "out = relu(x * g + b + r)",
     {F32("x", PLANES), F32("g", PER_CHANNEL), F32("b", PER_CHANNEL), F32("r", PLANES)},
     F32("out", PLANES), &loop_residual, .rivals = {BYTES, &loop_residual, &xnnpack_residual}},

    {"normalise u8", "out = (x - mean) * scale",
     {U8_FRAME("x"), F32("mean", PER_COLOUR), F32("scale", PER_COLOUR)}, F32("out", FRAME),
     &loop_normalise, .rivals = {BYTES, &loop_normalise, &xnnpack_normalise}},

    {"normalise u8 to CHW", "out = transpose((x - mean) * scale, [2, 0, 1])",
     {U8_FRAME("x"), F32("mean", PER_COLOUR), F32("scale", PER_COLOUR)}, F32("out", FRAME_PLANES),
     &loop_normalise_to_planes, .rivals = {BYTES, &loop_normalise_to_planes}},

    {"tiny request", "out = relu(x)", {F32("x", PLANES)}, F32("out", PLANES),
     &loop_relu, {&bare_echo}, .size = &tiny},
};

const size_t row_count = COUNT(rows);
