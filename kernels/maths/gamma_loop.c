/*
 * A gamma curve, `clip(pow(x * a + b, y), low, high)` with or without its scaling and its clipping,
 * as a loop of its own. It reads the same linked stages, and leaves unusual blocks to them.
 */
#include "kernels/simd/isa.h"

#ifdef ISA_AVX2
/* With more, 16 registers are too few. */
#define GROUP_VECTORS 4
#endif

#include "kernels/maths/gamma.h"

struct form {
    bool scales;
    bool clips;
};

struct curve {
    float scale;
    float shift;
    float exponent;
    float low;
    float high;
};

SIMD_INLINE struct curve read_curve(struct form form, const struct stage *program)
{
    const struct stage *power = program + (form.scales ? 3 : 1);
    struct curve curve = {.exponent = scalar_operand(power)};
    if (form.scales) {
        curve.scale = scalar_operand(&program[1]);
        curve.shift = scalar_operand(&program[2]);
    }
    if (form.clips) {
        curve.low = scalar_operand(&power[1]);
        curve.high = scalar_operand(&power[2]);
    }
    return curve;
}

SIMD_INLINE vf32 load_base(struct form form, struct curve curve, const char *block, int vector)
{
    vf32 x = vf32_load(block + vector * VECTOR_BYTES);
    if (!form.scales)
        return x;
    return vf32_add(vf32_multiply(x, vf32_splat(curve.scale)), vf32_splat(curve.shift));
}

/* A positive number compares with any other as their bits do. */
SIMD_INLINE vf32 clip_positive(vf32 x, struct curve curve)
{
    return (vf32)vi32_min(vi32_max((vi32)x, (vi32)vf32_splat(curve.low)),
                          (vi32)vf32_splat(curve.high));
}

SIMD_INLINE void finish_group(struct form form, struct curve curve, group x, char *to, bool streams)
{
    x = gamma_quickly(x, curve.exponent);
    if (form.clips)
        x = GROUP_OF(clip_positive(x.v[i], curve));
    /* GROUP_OF stands in for a loop, which would put the group in memory. */
    if (streams)
        (void)GROUP_OF((vu8_store_streaming(to + i * VECTOR_BYTES, (vu8)x.v[i]), x.v[i]));
    else
        (void)GROUP_OF((vf32_store(to + i * VECTOR_BYTES, x.v[i]), x.v[i]));
}

/* Returns where it stopped: at `count`, or at an unusual block. */
SIMD_INLINE size_t run_ordinary_blocks(struct form form, const struct stage *program, size_t index,
                                       size_t count)
{
    const struct curve curve = read_curve(form, program);
    const struct stage *store = program + 2 + 2 * form.scales + 2 * form.clips;
    const bool streams =
        SIMD_STREAMS && store->run == ISA_SYMBOL(i32_stages).store_streaming[TD_F32];
    const struct stage x = stream_of(program);
    for (; index < count; index += STAGE_VECTORS * LANES_32) {
        const char *from = stage_stream(&x, index, sizeof(float), sizeof(float));
        char *to = stage_block(store, index, sizeof(float));
        vf32 v[STAGE_VECTORS];
        UNROLLED
        for (int i = 0; i < STAGE_VECTORS; i++)
            v[i] = load_base(form, curve, from, i);
        if (!all_near_one(v, GAMMA_BINADES))
            break;
        UNROLLED
        for (int first = 0; first < STAGE_VECTORS; first += GROUP_VECTORS) {
            separate_groups(first);
            finish_group(form, curve, GROUP_OF(v[first + i]), to + first * VECTOR_BYTES, streams);
        }
    }
    return index;
}

SIMD_INLINE void run_form(struct form form, const struct stage *program, size_t count, size_t block)
{
    const struct curve curve = read_curve(form, program);
    if (!is_gamma(curve.exponent) || isnan(curve.low) || isnan(curve.high)) {
        ISA_SYMBOL(i32_stages).start[TD_F32](program, count, block);
        return;
    }
    for (size_t index = 0; (index = run_ordinary_blocks(form, program, index, count)) < count;
         index += block)
        run_stages(program, index);
    vectors_done();
}

#ifdef ISA_NEON

/* The stages' jumps cost little here, and their order suits an in-order core better. */
program_loop *const ISA_SYMBOL(gamma_loops)[2][2] = {{NULL}};

#else

#define GAMMA_LOOP(name, ...)                                                 \
    static void name(const struct stage *program, size_t count, size_t block) \
    {                                                                         \
        run_form((struct form){__VA_ARGS__}, program, count, block);          \
    }

GAMMA_LOOP(plain, .scales = false)
GAMMA_LOOP(clipped, .clips = true)
GAMMA_LOOP(scaled, .scales = true)
GAMMA_LOOP(scaled_and_clipped, .scales = true, .clips = true)

program_loop *const ISA_SYMBOL(gamma_loops)[2][2] = {{plain, clipped},
                                                     {scaled, scaled_and_clipped}};

#endif
