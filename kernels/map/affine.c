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

struct operands {
    struct stage x;
    struct coefficient a;
    struct coefficient b;
    struct stage addend;
    struct stage result;
};

/* The block starts `phase` vectors into the coefficients' cycles. */
SIMD_INLINE void run_block(struct form form, const struct operands *operands, size_t index,
                           int phase, bool streams)
{
    const bool reads = form.coefficients == COEFFICIENT_STREAMS;
    vf32 v[STAGE_VECTORS];
    load_widened(v, stage_stream(&operands->x, index, element_size(form.dtype), sizeof(float)),
                 form.dtype, sizeof(float));
    const char *a_block = reads ? float_block(&operands->a.stream, index) : NULL;
    const char *b_block = reads ? float_block(&operands->b.stream, index) : NULL;
    const char *addend_block = form.residual ? float_block(&operands->addend, index) : NULL;
    char *to = (char *)float_block(&operands->result, index);
    UNROLLED
    for (int i = 0; i < STAGE_VECTORS; i++) {
        int place = (phase + i) % CYCLE_VECTORS;
        vf32 number = form.dtype == TD_F32 ? v[i] : vf32_from_i32((vi32)v[i]);
        vf32 a = reads ? vf32_load(a_block + i * VECTOR_BYTES) : operands->a.cycle[place];
        vf32 b = reads ? vf32_load(b_block + i * VECTOR_BYTES) : operands->b.cycle[place];
        v[i] = form.centres ? vf32_multiply(vf32_subtract(number, a), b)
                            : vf32_add(vf32_multiply(number, a), b);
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

SIMD_INLINE void run_blocks(struct form form, const struct stage *program, size_t count,
                            bool streams)
{
    struct operands operands = {
        .x = stream_of(&program[0]),
        .a = coefficient_of(form, &program[1]),
        .b = coefficient_of(form, &program[2]),
        .addend = stream_of(&program[3]),
        .result = stream_of(&program[form.residual ? 5 : 3]),
    };
    operands.result.prefetches &= !streams;
    const size_t block = STAGE_VECTORS * LANES_32;
    if (form.coefficients != COEFFICIENT_CYCLES) {
        for (size_t index = 0; index < count; index += block)
            run_block(form, &operands, index, 0, streams);
        return;
    }
    _Static_assert(CYCLE_VECTORS == 3, "three blocks must be a whole number of cycles");
    for (size_t index = 0; index < count; index += 3 * block) {
        run_block(form, &operands, index, 0, streams);
        if (index + block < count)
            run_block(form, &operands, index + block, STAGE_VECTORS, streams);
        if (index + 2 * block < count)
            run_block(form, &operands, index + 2 * block, 2 * STAGE_VECTORS, streams);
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

/* In the order of enum coefficients. */
const struct affine_loops ISA_SYMBOL(affine_loops) = {
    .scale[TD_F32] = {scale_f32_by_streams, scale_f32_by_scalars, scale_f32_by_cycles},
    .scale[TD_U8] = {scale_u8_by_streams, scale_u8_by_scalars, scale_u8_by_cycles},
    .centre[TD_F32] = {centre_f32_by_streams, centre_f32_by_scalars, centre_f32_by_cycles},
    .centre[TD_U8] = {centre_u8_by_streams, centre_u8_by_scalars, centre_u8_by_cycles},
    .residual = residual,
};
