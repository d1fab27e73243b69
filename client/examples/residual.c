/* The end of a residual block. It submits the run, and is free to do other work until it waits. */
#include "example.h"

enum {
    CHANNELS = 64,
    SIDE = 112,
    VALUES = CHANNELS * SIDE * SIDE,
};

static float *random_floats(tensord *td, int count)
{
    float *values = example_alloc(td, (size_t)count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = (float)example_random() * 0x1p-31f - 1;
    return values;
}

int main(void)
{
    const char *program = "y = relu(x * gain + bias + skip)";
    tensord *td = example_connect();
    float *x = random_floats(td, VALUES);
    float *skip = random_floats(td, VALUES);
    float *gain = random_floats(td, CHANNELS);
    float *bias = random_floats(td, CHANNELS);
    float *y = example_alloc(td, VALUES * sizeof *y);

    tensord_tensor in[] = {
        TENSORD_F32("x", x, CHANNELS, SIDE, SIDE),
        TENSORD_F32("skip", skip, CHANNELS, SIDE, SIDE),
        TENSORD_F32("gain", gain, CHANNELS, 1, 1),
        TENSORD_F32("bias", bias, CHANNELS, 1, 1),
    };
    tensord_tensor out[] = {TENSORD_F32("y", y, CHANNELS, SIDE, SIDE)};
    while (example_next_frame()) {
        tensord_job job;
        example_check(td, tensord_submit(td, program, in, 4, out, 1, &job));
        example_check(td, tensord_wait(td, job, -1));
    }

    size_t wrong = 0;
    for (int i = 0; i < VALUES; i++) {
        int channel = i / (SIDE * SIDE);
        float sum = x[i] * gain[channel] + bias[channel] + skip[i];
        wrong += y[i] != (sum > 0 ? sum : 0);
    }
    return example_report(td, program, "f32 [64, 112, 112]", wrong);
}
