/* A quantised network's first pooling layer. It asks the daemon for the result's shape. */
#include "example.h"

enum {
    CHANNELS = 64,
    SIDE = 112,
    VALUES = CHANNELS * SIDE * SIDE,
};

static int8_t window_max(const int8_t *plane, int centre_row, int centre_column)
{
    int8_t largest = INT8_MIN;
    for (int row = centre_row - 1; row <= centre_row + 1; row++) {
        for (int column = centre_column - 1; column <= centre_column + 1; column++) {
            bool is_inside = row >= 0 && row < SIDE && column >= 0 && column < SIDE;
            if (is_inside && plane[row * SIDE + column] > largest)
                largest = plane[row * SIDE + column];
        }
    }
    return largest;
}

int main(void)
{
    const char *program = "y = maxpool(x, 3, stride=2, pad=1)";
    tensord *td = example_connect();
    int8_t *features = example_alloc(td, VALUES);
    for (int i = 0; i < VALUES; i++)
        features[i] = (int8_t)example_random();

    tensord_tensor in = TENSORD_I8("x", features, CHANNELS, SIDE, SIDE);
    tensord_tensor out = TENSORD_OUTPUT("y");
    example_check(td, tensord_plan(td, program, &in, 1, &out, 1));
    out.data = example_alloc(td, tensord_bytes(&out));
    while (example_next_frame())
        example_check(td, tensord_run(td, program, &in, 1, &out, 1));

    const int8_t *pooled = out.data;
    size_t wrong = 0;
    for (const int8_t *plane = features; plane < features + VALUES; plane += SIDE * SIDE) {
        for (int row = 0; row < SIDE; row += 2) {
            for (int column = 0; column < SIDE; column += 2)
                wrong += *pooled++ != window_max(plane, row, column);
        }
    }
    return example_report(td, program, "i8 [64, 112, 112]", wrong);
}
