/* The stages on f32 lanes whose results are exact or rounded once. */
#include "kernels/map/prelu.h"
#include "kernels/map/widths.h"

#define F32_STAGES(function) BINARY_STAGES(function, vf32, float, vf32_splat)

SIMD_INLINE vf32 subtract_from(vf32 a, vf32 b)
{
    return vf32_subtract(b, a);
}

SIMD_INLINE vf32 divide_into(vf32 a, vf32 b)
{
    return vf32_divide(b, a);
}

SIMD_INLINE vf32 square(vf32 x)
{
    return vf32_multiply(x, x);
}

SIMD_INLINE vf32 truth(mask32 mask)
{
    return vf32_select(mask, (vf32)vi32_splat(1), vf32_splat(0));
}

SIMD_INLINE vf32 less(vf32 a, vf32 b)
{
    return truth(vf32_less(a, b));
}

SIMD_INLINE vf32 less_equal(vf32 a, vf32 b)
{
    return truth(vf32_less_equal(a, b));
}

SIMD_INLINE vf32 greater(vf32 a, vf32 b)
{
    return truth(vf32_less(b, a));
}

SIMD_INLINE vf32 greater_equal(vf32 a, vf32 b)
{
    return truth(vf32_less_equal(b, a));
}

SIMD_INLINE vf32 equal(vf32 a, vf32 b)
{
    return truth(vf32_equal(a, b));
}

SIMD_INLINE vf32 not_equal(vf32 a, vf32 b)
{
    return truth((mask32)~vf32_equal(a, b));
}

F32_STAGES(vf32_add)
F32_STAGES(vf32_subtract)
F32_STAGES(subtract_from)
F32_STAGES(vf32_multiply)
F32_STAGES(vf32_divide)
F32_STAGES(divide_into)
F32_STAGES(vf32_max)
F32_STAGES(vf32_min)
F32_STAGES(vf32_prelu)
F32_STAGES(less)
F32_STAGES(less_equal)
F32_STAGES(greater)
F32_STAGES(greater_equal)
F32_STAGES(equal)
F32_STAGES(not_equal)
UNARY_STAGE(vf32_negate, vf32)
UNARY_STAGE(vf32_abs, vf32)
UNARY_STAGE(vf32_relu, vf32)
UNARY_STAGE(square, vf32)
UNARY_STAGE(vf32_sqrt, vf32)
UNARY_STAGE(vf32_round, vf32)
UNARY_STAGE(vf32_floor, vf32)
UNARY_STAGE(vf32_ceil, vf32)
UNARY_STAGE(vi32_from_f32, vf32)
UNARY_STAGE(vf32_from_i32, vi32)

/* Any stage that follows finds the exact integers in the accumulator. */
SIMD_INLINE void store_rounded(const struct stage *stage, vf32 v[STAGE_VECTORS], char *to,
                               enum td_dtype dtype)
{
    bool is_last_stage = !stage[1].run;
    if (is_last_stage && (dtype == TD_U8 || dtype == TD_U16)) {
        UNROLLED
        for (int i = 0; i < STAGE_VECTORS; i++)
            v[i] = (vf32)vi32_from_f32_unsigned(v[i]);
    } else {
        vi32_from_f32_stage_body(stage, 0, v);
    }
    store_narrowed(v, to, dtype, sizeof(float));
}

/* Defines the stages that load integers as floats, and store floats as integers. */
#define CONVERTING_STAGES(name, dtype, element)                                             \
    LOAD_STAGE(load_##name##_stream)                                                        \
    {                                                                                       \
        load_widened(v, stage_stream(stage, index, sizeof(element), sizeof(float)), dtype,  \
                     sizeof(float));                                                        \
        vf32_from_i32_stage_body(stage, index, v);                                          \
    }                                                                                       \
    STAGE(load_##name##_scalar)                                                             \
    {                                                                                       \
        UNROLLED                                                                            \
        for (int i = 0; i < STAGE_VECTORS; i++)                                             \
            v[i] = vf32_splat((float)*(const element *)stage->memory);                      \
    }                                                                                       \
    STORE_STAGE(store_##name)                                                               \
    {                                                                                       \
        store_rounded(stage, v, stage_stream(stage, index, sizeof(element), sizeof(float)), \
                      dtype);                                                               \
    }

CONVERTING_STAGES(i32, TD_I32, int32_t)
CONVERTING_STAGES(i16, TD_I16, int16_t)
CONVERTING_STAGES(u16, TD_U16, uint16_t)
CONVERTING_STAGES(i8, TD_I8, int8_t)
CONVERTING_STAGES(u8, TD_U8, uint8_t)

/* Loads and stores of f32 itself do not look at the bits, so the i32 ones serve. */
const struct stage_set ISA_SYMBOL(f32_stages) = {
    .compute =
        {
            [OP_ADD] = BINARY_ROW(vf32_add),
            [OP_SUBTRACT] = BINARY_ROW(vf32_subtract),
            [OP_SUBTRACT_FROM] = BINARY_ROW(subtract_from),
            [OP_MULTIPLY] = BINARY_ROW(vf32_multiply),
            [OP_DIVIDE] = BINARY_ROW(vf32_divide),
            [OP_DIVIDE_INTO] = BINARY_ROW(divide_into),
            [OP_MAX] = BINARY_ROW(vf32_max),
            [OP_MIN] = BINARY_ROW(vf32_min),
            [OP_PRELU] = BINARY_ROW(vf32_prelu),
            [OP_LESS] = BINARY_ROW(less),
            [OP_LESS_EQUAL] = BINARY_ROW(less_equal),
            [OP_GREATER] = BINARY_ROW(greater),
            [OP_GREATER_EQUAL] = BINARY_ROW(greater_equal),
            [OP_EQUAL] = BINARY_ROW(equal),
            [OP_NOT_EQUAL] = BINARY_ROW(not_equal),
            [OP_NEGATE] = UNARY_ROW(vf32_negate),
            [OP_ABS] = UNARY_ROW(vf32_abs),
            [OP_RELU] = UNARY_ROW(vf32_relu),
            [OP_SQUARE] = UNARY_ROW(square),
            [OP_SQRT] = UNARY_ROW(vf32_sqrt),
            [OP_ROUND] = UNARY_ROW(vf32_round),
            [OP_FLOOR] = UNARY_ROW(vf32_floor),
            [OP_CEIL] = UNARY_ROW(vf32_ceil),
            [OP_TO_I32] = UNARY_ROW(vi32_from_f32),
            [OP_TO_F32] = UNARY_ROW(vf32_from_i32),
        },
    .load =
        {
            [TD_I32] = BINARY_ROW(load_i32),
            [TD_I16] = BINARY_ROW(load_i16),
            [TD_U16] = BINARY_ROW(load_u16),
            [TD_I8] = BINARY_ROW(load_i8),
            [TD_U8] = BINARY_ROW(load_u8),
        },
    .start =
        {
            [TD_I32] = load_i32_stream_loop,
            [TD_I16] = load_i16_stream_loop,
            [TD_U16] = load_u16_stream_loop,
            [TD_I8] = load_i8_stream_loop,
            [TD_U8] = load_u8_stream_loop,
        },
    .store =
        {
            [TD_I32] = (stage_function)store_i32,
            [TD_I16] = (stage_function)store_i16,
            [TD_U16] = (stage_function)store_u16,
            [TD_I8] = (stage_function)store_i8,
            [TD_U8] = (stage_function)store_u8,
        },
};

#define BINARY_THEN_BINARY(first, second)         \
    PAIRED_STAGE(first##_stream, second##_stream) \
    PAIRED_STAGE(first##_stream, second##_scalar) \
    PAIRED_STAGE(first##_scalar, second##_stream) \
    PAIRED_STAGE(first##_scalar, second##_scalar)

#define BINARY_THEN_UNARY(first, second)         \
    PAIRED_STAGE(first##_stream, second##_stage) \
    PAIRED_STAGE(first##_scalar, second##_stage)

#define THEN_BINARY(first, second)                         \
    {                                                      \
        (stage_function) first##_then_##second##_stream,   \
            (stage_function)first##_then_##second##_scalar \
    }
#define BINARY_PAIR_ROW(first, second)                                           \
    {                                                                            \
        THEN_BINARY(first##_stream, second), THEN_BINARY(first##_scalar, second) \
    }
#define UNARY_PAIR_ROW(first, second)                             \
    {                                                             \
        {(stage_function)first##_stream_then_##second##_stage},   \
        {                                                         \
            (stage_function) first##_scalar_then_##second##_stage \
        }                                                         \
    }

BINARY_THEN_BINARY(vf32_multiply, vf32_add)
BINARY_THEN_BINARY(vf32_subtract, vf32_multiply)
BINARY_THEN_BINARY(vf32_max, vf32_min)
BINARY_THEN_UNARY(vf32_add, vf32_relu)
BINARY_THEN_UNARY(vf32_subtract, square)
BINARY_THEN_UNARY(vf32_subtract, vf32_abs)

/* Scale and shift, normalise, clip, a residual, and squared and absolute differences. */
const struct stage_pair ISA_SYMBOL(f32_pairs)[] = {
    {OP_MULTIPLY, OP_ADD, BINARY_PAIR_ROW(vf32_multiply, vf32_add)},
    {OP_SUBTRACT, OP_MULTIPLY, BINARY_PAIR_ROW(vf32_subtract, vf32_multiply)},
    {OP_MAX, OP_MIN, BINARY_PAIR_ROW(vf32_max, vf32_min)},
    {OP_ADD, OP_RELU, UNARY_PAIR_ROW(vf32_add, vf32_relu)},
    {OP_SUBTRACT, OP_SQUARE, UNARY_PAIR_ROW(vf32_subtract, square)},
    {OP_SUBTRACT, OP_ABS, UNARY_PAIR_ROW(vf32_subtract, vf32_abs)},
    {0},
};
