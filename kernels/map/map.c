#include "kernels/map/stage.h"
#include "kernels/simd/lookup.h"

_Static_assert(STAGE_VECTORS * sizeof(vf32) <= MAP_MAX_BLOCK_BYTES, "callers size buffers by it");

/* Shuffles take three instructions for each piece of a table; loads take three for each element. */
#define PIECES (256 / LOOKUP_PIECE_BYTES)
#define LOOK_UP_WORK(bytes)                                                     \
    (PIECES * (bytes) <= LOOKUP_MOST_PIECES ? (PIECES * 3.0 + 6) * (bytes) / 16 \
                                            : 3.0 * VECTOR_BYTES / 16)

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
    .look_up_work = {LOOK_UP_WORK(1), LOOK_UP_WORK(4)},
    .run = run,
    .fence = fence,
};
