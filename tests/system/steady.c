/*
 * An app that outlives its daemon. It fills a shared buffer once, then runs a program on it again
 * and again, and prints a line for each right result. A failed request is expected while the
 * daemon is away; a wrong result ends the app. With an argument, it stops after one request.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tensord.h>

enum {
    COUNT = 100000,
    PAUSE_US = 20000,
};

static bool is_right(const float *y, float shift)
{
    for (int i = 0; i < COUNT; i++) {
        if (y[i] != (float)i * 2 + shift)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    bool once = argc > 1;
    tensord *td = tensord_connect(NULL);
    float *x = td ? tensord_alloc(td, COUNT * sizeof *x) : NULL;
    float *y = x ? tensord_alloc(td, COUNT * sizeof *y) : NULL;
    if (!y) {
        perror(argv[0]);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < COUNT; i++)
        x[i] = (float)i;

    for (int round = 0; !once || round == 0; round++) {
        float shift = (float)round;
        tensord_tensor in[] = {TENSORD_F32("x", x, COUNT), TENSORD_F32("shift", &shift, 1)};
        tensord_tensor out[] = {TENSORD_F32("y", y, COUNT)};
        if (tensord_run(td, "y = x * 2 + shift", in, 2, out, 1) != TENSORD_OK)
            fprintf(stderr, "%s\n", tensord_error(td));
        else if (is_right(y, shift))
            puts("right");
        else
            return EXIT_FAILURE;
        fflush(stdout);
        usleep(PAUSE_US);
    }
    tensord_close(td);
    return EXIT_SUCCESS;
}
