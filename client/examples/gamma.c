/* Gamma on a 1080p plane. The exponent is an input, so it may change from frame to frame. */
#include "example.h"

#include <math.h>

enum {
    HEIGHT = 1080,
    WIDTH = 1920,
    VALUES = HEIGHT * WIDTH,
};

int main(void)
{
    const char *program = "y = pow(x, gamma)";
    const float exponent = 2.2f;
    tensord *td = example_connect();
    float *plane = example_alloc(td, VALUES * sizeof *plane);
    float *result = example_alloc(td, VALUES * sizeof *result);
    for (int i = 0; i < VALUES; i++)
        plane[i] = (float)(example_random() % 4096) / 4095;

    tensord_tensor in[] = {
        TENSORD_F32("x", plane, HEIGHT, WIDTH),
        TENSORD_NUMBER("gamma", exponent),
    };
    tensord_tensor out[] = {TENSORD_F32("y", result, HEIGHT, WIDTH)};
    while (example_next_frame())
        example_check(td, tensord_run(td, program, in, 2, out, 1));

    /* pow is within 2 units in the last place, each of which is at most 2^-23 of the value. */
    size_t wrong = 0;
    for (int i = 0; i < VALUES; i++) {
        double exact = pow((double)plane[i], (double)exponent);
        wrong += !(fabs(result[i] - exact) <= exact * 0x1p-22);
    }
    return example_report(td, program, "f32 [1080, 1920]", wrong);
}
