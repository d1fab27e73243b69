#include "kernels/map/stage.h"
#include "kernels/simd/lookup.h"

_Static_assert(STAGE_VECTORS * sizeof(vf32) <= MAP_MAX_BLOCK_BYTES, "callers size buffers by it");

enum {
    TABLE_PIECES = 256 / LOOKUP_PIECE_BYTES,
};

/* Shuffles take three instructions for each piece of a table, and loads three for each element. */
static double look_up_work(size_t entry_bytes)
{
    if (TABLE_PIECES * entry_bytes > LOOKUP_MOST_PIECES)
        return 3.0 * VECTOR_BYTES / 16;
    return (3.0 * TABLE_PIECES + 6) * (double)entry_bytes / 16;
}

static void run(const struct stage *program, size_t count, size_t block)
{
    for (size_t index = 0; index < count; index += block)
        run_stages(program, index);
    vectors_done();
}

const struct map_kernels ISA_SYMBOL(map_kernels) = {
    .vector_bytes = VECTOR_BYTES,
    .block_bytes = STAGE_VECTORS * VECTOR_BYTES,
    .stages =
        {
            [LANES_F32] = &ISA_SYMBOL(f32_stages),
            [LANES_I32] = &ISA_SYMBOL(i32_stages),
            [LANES_I16] = &ISA_SYMBOL(i16_stages),
            [LANES_U16] = &ISA_SYMBOL(u16_stages),
            [LANES_I8] = &ISA_SYMBOL(i8_stages),
            [LANES_U8] = &ISA_SYMBOL(u8_stages),
        },
    .maths = ISA_SYMBOL(maths_stages),
    .pairs = ISA_SYMBOL(f32_pairs),
    .binary = ISA_SYMBOL(binary_loops),
    .affine = &ISA_SYMBOL(affine_loops),
    .gamma = ISA_SYMBOL(gamma_loops),
    .look_up_work = look_up_work,
    .run = run,
};
