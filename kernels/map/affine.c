/*
 * Scaling and shifting is what most requests do, and it is so cheap that the jumps between stages
 * would take a third of the time. So its commonest programs are loops of their own. They read the
 * same linked stages, and round as those do.
 */
#include "kernels/map/widths.h"

struct form {
    enum td_dtype dtype;
    /* (x - a) * b, and else x * a + b. */
    bool centres;
    enum coefficients coefficients;
    /* Another stream is then added, and a relu follows. */
    bool residual;
};

SIMD_INLINE const char *float_block(const struct stage *stage, size_t index)
{
    return stage_stream(stage, index, sizeof(float), sizeof(float));
}

/* One of a and b. Unless it is a plain stream, it stays in registers. */
struct coefficient {
    struct stage stream;
    const char *block;
    vf32 cycle[CYCLE_VECTORS];
};

SIMD_INLINE struct coefficient coefficient_of(struct form form, const struct stage *stage)
{
    struct coefficient coefficient = {.stream = stream_of(stage)};
    UNROLLED
    for (int i = 0; i < CYCLE_VECTORS; i++) {
        coefficient.cycle[i] = form.coefficients == COEFFICIENT_CYCLES
                                   ? vf32_load(stage->memory + i * VECTOR_BYTES)
                                   : vf32_splat(*(const float *)stage->memory);
    }
    return coefficient;
}

SIMD_INLINE vf32 coefficient_vector(struct form form, const struct coefficient *coefficient,
                                    int vector)
{
    if (form.coefficients == COEFFICIENT_STREAMS)
        return vf32_load(coefficient->block + vector * VECTOR_BYTES);
    return coefficient->cycle[form.coefficients == COEFFICIENT_CYCLES ? vector % CYCLE_VECTORS : 0];
}

/* A block is no whole number of cycles, so the next one starts at another place in them. */
SIMD_INLINE void turn_cycle(struct coefficient *coefficient)
{
    const struct coefficient before = *coefficient;
    UNROLLED
    for (int i = 0; i < CYCLE_VECTORS; i++)
        coefficient->cycle[i] = before.cycle[(i + STAGE_VECTORS) % CYCLE_VECTORS];
}

SIMD_INLINE void run_blocks(struct form form, const struct stage *program, size_t count,
                            bool streams)
{
    const struct stage x = stream_of(&program[0]);
    struct coefficient a = coefficient_of(form, &program[1]);
    struct coefficient b = coefficient_of(form, &program[2]);
    const struct stage addend = stream_of(&program[3]);
    struct stage result = stream_of(&program[form.residual ? 5 : 3]);
    result.prefetches &= !streams;

    for (size_t index = 0; index < count; index += STAGE_VECTORS * LANES_32) {
        vf32 v[STAGE_VECTORS];
        load_widened(v, stage_stream(&x, index, element_size(form.dtype), sizeof(float)),
                     form.dtype, sizeof(float));
        if (form.coefficients == COEFFICIENT_STREAMS) {
            a.block = float_block(&a.stream, index);
            b.block = float_block(&b.stream, index);
        }
        const char *addend_block = form.residual ? float_block(&addend, index) : NULL;
        char *to = (char *)float_block(&result, index);
        UNROLLED
        for (int i = 0; i < STAGE_VECTORS; i++) {
            vf32 number = form.dtype == TD_F32 ? v[i] : vf32_from_i32((vi32)v[i]);
            vf32 first = coefficient_vector(form, &a, i);
            vf32 second = coefficient_vector(form, &b, i);
            v[i] = form.centres ? vf32_multiply(vf32_subtract(number, first), second)
                                : vf32_add(vf32_multiply(number, first), second);
            if (form.residual)
                v[i] = vf32_relu(vf32_add(v[i], vf32_load(addend_block + i * VECTOR_BYTES)));
        }
        UNROLLED
        for (int i = 0; i < STAGE_VECTORS; i++) {
            if (streams)
                vu8_store_streaming(to + i * VECTOR_BYTES, (vu8)v[i]);
            else
                vf32_store(to + i * VECTOR_BYTES, v[i]);
        }
        if (form.coefficients == COEFFICIENT_CYCLES) {
            turn_cycle(&a);
            turn_cycle(&b);
        }
    }
}

SIMD_INLINE void run_form(struct form form, const struct stage *program, size_t count)
{
    stage_function store = program[form.residual ? 5 : 3].run;
    if (SIMD_STREAMS && form.dtype != TD_F32 &&
        store == ISA_SYMBOL(i32_stages).store_streaming[TD_F32])
        run_blocks(form, program, count, true);
    else
        run_blocks(form, program, count, false);
}

#define AFFINE_LOOP(name, ...)                                                \
    static void name(const struct stage *program, size_t count, size_t block) \
    {                                                                         \
        (void)block;                                                          \
        run_form((struct form){__VA_ARGS__}, program, count);                 \
    }

/* Defines `name`_by_streams, _by_scalars and _by_cycles. */
#define AFFINE_LOOPS(name, ...)                                                      \
    AFFINE_LOOP(name##_by_streams, .coefficients = COEFFICIENT_STREAMS, __VA_ARGS__) \
    AFFINE_LOOP(name##_by_scalars, .coefficients = COEFFICIENT_SCALARS, __VA_ARGS__) \
    AFFINE_LOOP(name##_by_cycles, .coefficients = COEFFICIENT_CYCLES, __VA_ARGS__)

AFFINE_LOOPS(scale_f32, .dtype = TD_F32)
AFFINE_LOOPS(centre_f32, .dtype = TD_F32, .centres = true)
AFFINE_LOOPS(scale_u8, .dtype = TD_U8)
AFFINE_LOOPS(centre_u8, .dtype = TD_U8, .centres = true)
AFFINE_LOOP(residual, .dtype = TD_F32, .coefficients = COEFFICIENT_SCALARS, .residual = true)

const struct affine_loops ISA_SYMBOL(affine_loops) = {
    .scale[TD_F32] = {scale_f32_by_streams, scale_f32_by_scalars, scale_f32_by_cycles},
    .scale[TD_U8] = {scale_u8_by_streams, scale_u8_by_scalars, scale_u8_by_cycles},
    .centre[TD_F32] = {centre_f32_by_streams, centre_f32_by_scalars, centre_f32_by_cycles},
    .centre[TD_U8] = {centre_u8_by_streams, centre_u8_by_scalars, centre_u8_by_cycles},
    .residual = residual,
};
