/*
 * Turns a short body into a stage. The accumulator travels in argument registers, and each stage
 * ends in a tail call, so a program costs one jump for each operation on a block.
 */
#pragma once

#include "kernels/map/map.h"
#include "kernels/simd/halves.h"

#include <stdatomic.h>

#if STAGE_VECTORS == 8
#define BLOCK_PARAMETERS vf32 v0, vf32 v1, vf32 v2, vf32 v3, vf32 v4, vf32 v5, vf32 v6, vf32 v7
#define BLOCK_VALUES v0, v1, v2, v3, v4, v5, v6, v7
#define BLOCK_ARGUMENTS(v) (v)[0], (v)[1], (v)[2], (v)[3], (v)[4], (v)[5], (v)[6], (v)[7]
#else
#define BLOCK_PARAMETERS vf32 v0, vf32 v1, vf32 v2, vf32 v3
#define BLOCK_VALUES v0, v1, v2, v3
#define BLOCK_ARGUMENTS(v) (v)[0], (v)[1], (v)[2], (v)[3]
#endif

typedef void stage_entry(const struct stage *stage, size_t index, BLOCK_PARAMETERS);

/* Where the block that starts at element `index` lies in the stage's memory. */
SIMD_INLINE char *stage_block(const struct stage *stage, size_t index, size_t element_size)
{
    return stage->memory + (index & stage->advance) * element_size;
}

/*
 * stage_block(), and perhaps a hint to fetch a later block. Stages touch their streams in bursts,
 * which hardware prefetchers follow badly: without the hint, data from RAM took 1.4 times as long.
 */
SIMD_INLINE char *stage_stream(const struct stage *stage, size_t index, size_t element_size,
                               size_t lane_size)
{
    const size_t bytes = STAGE_VECTORS * VECTOR_BYTES / lane_size * element_size;
    char *block = stage_block(stage, index, element_size);
    if (stage->prefetches)
        prefetch_run(block + STREAM_AHEAD_BYTES, (int)bytes);
    return block;
}

/* For a loop over a stream: a copy that no store can alias stays in registers. */
SIMD_INLINE struct stage stream_of(const struct stage *stage)
{
    return (struct stage){NULL, stage->memory, SIZE_MAX, .prefetches = stage->prefetches};
}

/*
 * Without a fence GCC puts off each load until it fills that argument register, last one first.
 * Hardware prefetchers lose a stream that is read backwards in bursts.
 */
SIMD_INLINE void pass_on(stage_function run, const struct stage *stage, size_t index,
                         const vf32 v[STAGE_VECTORS])
{
    atomic_signal_fence(memory_order_seq_cst);
    ((stage_entry *)run)(stage, index, BLOCK_ARGUMENTS(v));
}

/* Takes one block through a whole program. */
SIMD_INLINE void run_stages(const struct stage *program, size_t index)
{
    const vf32 empty[STAGE_VECTORS] = {{0}};
    ((stage_entry *)program->run)(program, index, BLOCK_ARGUMENTS(empty));
}

#define STAGE_BODY(name)                                                            \
    SIMD_INLINE void name##_body(const struct stage *stage __attribute__((unused)), \
                                 size_t index __attribute__((unused)), vf32 v[STAGE_VECTORS])

#define STAGE_THAT_MAY_END(name, may_end)                                       \
    STAGE_BODY(name);                                                           \
    static void name(const struct stage *stage, size_t index, BLOCK_PARAMETERS) \
    {                                                                           \
        vf32 v[STAGE_VECTORS] = {BLOCK_VALUES};                                 \
        name##_body(stage, index, v);                                           \
        if (!(may_end) || stage[1].run)                                         \
            pass_on(stage[1].run, stage + 1, index, v);                         \
    }                                                                           \
    STAGE_BODY(name)

/* Followed by a body, which sees `stage`, `index` and the accumulator `v[STAGE_VECTORS]`. */
#define STAGE(name) STAGE_THAT_MAY_END(name, false)
#define STORE_STAGE(name) STAGE_THAT_MAY_END(name, true)

/* A stage that fills the accumulator from a stream, and `name`_loop for programs that start so. */
#define LOAD_STAGE(name)                                                             \
    STAGE_BODY(name);                                                                \
    static void name##_loop(const struct stage *program, size_t count, size_t block) \
    {                                                                                \
        const struct stage first = stream_of(program);                               \
        stage_function second = program[1].run;                                      \
        size_t half = program->waits_to_read ? second_half(count, block) : 0;        \
        for (size_t done = 0; done < count; done += block) {                         \
            size_t index = in_halves(done, block, half);                             \
            vf32 v[STAGE_VECTORS];                                                   \
            name##_body(&first, index, v);                                           \
            pass_on(second, program + 1, index, v);                                  \
        }                                                                            \
        vectors_done();                                                              \
    }                                                                                \
    STAGE(name)

/* Defines `first`_then_`second` from two stages of this file. */
#define PAIRED_STAGE(first, second)                                                              \
    static void first##_then_##second(const struct stage *stage, size_t index, BLOCK_PARAMETERS) \
    {                                                                                            \
        vf32 v[STAGE_VECTORS] = {BLOCK_VALUES};                                                  \
        first##_body(stage, index, v);                                                           \
        second##_body(stage + 1, index, v);                                                      \
        pass_on(stage[2].run, stage + 2, index, v);                                              \
    }

/* Defines the stage `function`_stage from `type function(type)`. */
#define UNARY_STAGE(function, type)             \
    STAGE(function##_stage)                     \
    {                                           \
        UNROLLED                                \
        for (int i = 0; i < STAGE_VECTORS; i++) \
            v[i] = (vf32)function((type)v[i]);  \
    }

/* Defines `function`_stream and `function`_scalar from `type function(type, type)`. */
#define BINARY_STAGES(function, type, element, splat)                                       \
    STAGE(function##_stream)                                                                \
    {                                                                                       \
        const char *operand = stage_stream(stage, index, sizeof(element), sizeof(element)); \
        UNROLLED                                                                            \
        for (int i = 0; i < STAGE_VECTORS; i++)                                             \
            v[i] = (vf32)function((type)v[i], (type)vu8_load(operand + i * VECTOR_BYTES));  \
    }                                                                                       \
    STAGE(function##_scalar)                                                                \
    {                                                                                       \
        element scalar;                                                                     \
        memcpy(&scalar, stage->memory, sizeof scalar);                                      \
        UNROLLED                                                                            \
        for (int i = 0; i < STAGE_VECTORS; i++)                                             \
            v[i] = (vf32)function((type)v[i], splat(scalar));                               \
    }

/* Rows of a table of struct stage_variants. */
#define UNARY_ROW(function)                     \
    {                                           \
        (stage_function) function##_stage, NULL \
    }
#define BINARY_ROW(function)                                                  \
    {                                                                         \
        (stage_function) function##_stream, (stage_function)function##_scalar \
    }

extern const struct stage_set ISA_SYMBOL(f32_stages);
extern const struct stage_pair ISA_SYMBOL(f32_pairs)[];
extern const struct stage_set ISA_SYMBOL(i32_stages);
extern const struct stage_set ISA_SYMBOL(i16_stages);
extern const struct stage_set ISA_SYMBOL(u16_stages);
extern const struct stage_set ISA_SYMBOL(i8_stages);
extern const struct stage_set ISA_SYMBOL(u8_stages);
extern const struct stage_variants ISA_SYMBOL(maths_stages)[OP_COUNT];
extern const struct binary_loops ISA_SYMBOL(binary_loops)[OP_COUNT][2];
extern const struct affine_loops ISA_SYMBOL(affine_loops);
extern program_loop *const ISA_SYMBOL(gamma_loops)[2][2];
extern const struct map_kernels ISA_SYMBOL(map_kernels);
