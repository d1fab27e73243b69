#include "kernels/map/stage.h"

_Static_assert(STAGE_VECTORS * sizeof(vf32) <= MAP_MAX_BLOCK_BYTES, "callers size buffers by it");

static void run(const struct stage *program, size_t count, size_t block)
{
    const vf32 empty[STAGE_VECTORS] = {{0}};
    stage_entry *first = (stage_entry *)program->run;
    for (size_t index = 0; index < count; index += block)
        first(program, index, BLOCK_ARGUMENTS(empty));
    vectors_done();
}

static void fence(void)
{
    streaming_fence();
}

const struct map_kernels ISA_SYMBOL(map_kernels) = {
    .vector_bytes = VECTOR_BYTES,
    .block_bytes = STAGE_VECTORS * VECTOR_BYTES,
    .stages =
        {
            [LANES_F32] = &ISA_SYMBOL(f32_stages),
            [LANES_I32] = &ISA_SYMBOL(i32_stages),
            [LANES_I16] = &ISA_SYMBOL(i16_stages),
            [LANES_U8] = &ISA_SYMBOL(u8_stages),
        },
    .maths = ISA_SYMBOL(maths_stages),
    .binary = ISA_SYMBOL(binary_loops),
    .run = run,
    .fence = fence,
};
