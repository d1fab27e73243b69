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
    /* a and b are one number each, and else streams. */
    bool scalars;
    /* Another stream is then added, and a relu follows. */
    bool residual;
};

SIMD_INLINE const char *float_block(const struct stage *stage, size_t index)
{
    return stage_stream(stage, index, sizeof(float), sizeof(float));
}

SIMD_INLINE vf32 operand_vector(struct form form, vf32 scalar, const char *block, int vector)
{
    return form.scalars ? scalar : vf32_load(block + vector * VECTOR_BYTES);
}

SIMD_INLINE void run_blocks(struct form form, const struct stage *program, size_t count,
                            bool streams)
{
    const struct stage x = stream_of(&program[0]);
    const struct stage a = stream_of(&program[1]);
    const struct stage b = stream_of(&program[2]);
    const struct stage addend = stream_of(&program[3]);
    struct stage result = stream_of(&program[form.residual ? 5 : 3]);
    result.prefetches &= !streams;
    vf32 a_scalar = vf32_splat(*(const float *)a.memory);
    vf32 b_scalar = vf32_splat(*(const float *)b.memory);

    for (size_t index = 0; index < count; index += STAGE_VECTORS * LANES_32) {
        vf32 v[STAGE_VECTORS];
        load_widened(v, stage_stream(&x, index, element_size(form.dtype), sizeof(float)),
                     form.dtype, sizeof(float));
        const char *a_block = form.scalars ? NULL : float_block(&a, index);
        const char *b_block = form.scalars ? NULL : float_block(&b, index);
        const char *addend_block = form.residual ? float_block(&addend, index) : NULL;
        char *to = (char *)float_block(&result, index);
        UNROLLED
        for (int i = 0; i < STAGE_VECTORS; i++) {
            vf32 number = form.dtype == TD_F32 ? v[i] : vf32_from_i32((vi32)v[i]);
            vf32 first = operand_vector(form, a_scalar, a_block, i);
            vf32 second = operand_vector(form, b_scalar, b_block, i);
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

AFFINE_LOOP(scale_f32_by_streams, .dtype = TD_F32)
AFFINE_LOOP(scale_f32_by_scalars, .dtype = TD_F32, .scalars = true)
AFFINE_LOOP(centre_f32_by_streams, .dtype = TD_F32, .centres = true)
AFFINE_LOOP(centre_f32_by_scalars, .dtype = TD_F32, .centres = true, .scalars = true)
AFFINE_LOOP(scale_u8_by_streams, .dtype = TD_U8)
AFFINE_LOOP(scale_u8_by_scalars, .dtype = TD_U8, .scalars = true)
AFFINE_LOOP(centre_u8_by_streams, .dtype = TD_U8, .centres = true)
AFFINE_LOOP(centre_u8_by_scalars, .dtype = TD_U8, .centres = true, .scalars = true)
AFFINE_LOOP(residual, .dtype = TD_F32, .scalars = true, .residual = true)

const struct affine_loops ISA_SYMBOL(affine_loops) = {
    .scale[TD_F32] = {scale_f32_by_streams, scale_f32_by_scalars},
    .scale[TD_U8] = {scale_u8_by_streams, scale_u8_by_scalars},
    .centre[TD_F32] = {centre_f32_by_streams, centre_f32_by_scalars},
    .centre[TD_U8] = {centre_u8_by_streams, centre_u8_by_scalars},
    .residual = residual,
};
