/* Turns a camera's RGB frame into a network's input: a cast and three operations in one pass. */
#include "example.h"

enum {
    HEIGHT = 720,
    WIDTH = 1280,
    VALUES = HEIGHT * WIDTH * 3,
};

int main(void)
{
    const char *program = "y = (x / 255 - mean) / std";
    tensord *td = example_connect();
    uint8_t *frame = example_alloc(td, VALUES);
    float *result = example_alloc(td, VALUES * sizeof *result);
    for (int i = 0; i < VALUES; i++)
        frame[i] = (uint8_t)example_random();

    /* Small constants may stay in ordinary memory. */
    const float mean[3] = {0.485f, 0.456f, 0.406f};
    const float std[3] = {0.229f, 0.224f, 0.225f};
    tensord_tensor in[] = {
        TENSORD_U8("x", frame, HEIGHT, WIDTH, 3),
        TENSORD_F32("mean", mean, 3),
        TENSORD_F32("std", std, 3),
    };
    tensord_tensor out[] = {TENSORD_F32("y", result, HEIGHT, WIDTH, 3)};
    while (example_next_frame())
        example_check(td, tensord_run(td, program, in, 3, out, 1));

    size_t wrong = 0;
    for (int i = 0; i < VALUES; i++)
        wrong += result[i] != ((float)frame[i] / 255 - mean[i % 3]) / std[i % 3];
    return example_report(td, program, "u8 [720, 1280, 3]", wrong);
}
