/*
 * Finds each function's worst error on each instruction set, and fails if one is over its bound.
 *
 * Usage: sweep [STRIDE [FUNCTION]], to run every STRIDEth batch, or one function alone.
 */
#include "tests/kernels/maths/accuracy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SETS = 4,
    EVERY_FLOAT = (1LL << 32) / BATCH,
    POW_BATCHES = (1 << 30) / BATCH,
    /* The floats in [1/4, 4): a multiple of the period of every short cut's error. */
    FOUR_BINADES = (4 << 23) / BATCH,
};

static const float short_cuts[] = {-2, -1, -0.5f, 0.5f, 2, 3, 4};

typedef void batch_chooser(struct batch *batch, uint32_t number);

static void choose_consecutive(struct batch *batch, uint32_t number)
{
    for (uint32_t i = 0; i < BATCH; i++)
        batch->x[i] = float_from_bits(number * BATCH + i);
}

static void set_exponent(struct batch *batch, float y)
{
    for (int i = 0; i < BATCH; i++)
        batch->y[i] = y;
}

static void choose_display_gamma(struct batch *batch, uint32_t number)
{
    choose_consecutive(batch, number);
    set_exponent(batch, 2.2f);
}

/* The error grows with the exponent, so three in four are near the largest that counts as small. */
static void choose_small_exponent(struct batch *batch, uint32_t number)
{
    batch_choose_powers(batch, number);
    double fraction = fmod(number * M_SQRT2, 1);
    double size = number % 8 < 2 ? 4 * fraction : 3.9 - fraction / 4;
    set_exponent(batch, (float)(number % 2 ? size : -size));
}

static void choose_short_cut(struct batch *batch, uint32_t number)
{
    choose_consecutive(batch, (125 << 23) / BATCH + number % FOUR_BINADES);
    set_exponent(batch, short_cuts[number / FOUR_BINADES]);
}

struct sweep {
    const char *label;
    const struct function *function;
    batch_chooser *choose;
    uint32_t batches;
};

static bool run(const struct sweep *sweep, uint32_t stride)
{
    enum operation operation = sweep->function->operation;
    struct worst_case worst[MAX_SETS] = {0};
    static struct batch batch;
    for (uint64_t number = 0; number < sweep->batches; number += stride) {
        sweep->choose(&batch, (uint32_t)number);
        batch_solve(&batch, operation);
        for (int set = 0; kernels_available(set); set++)
            batch_measure(&batch, kernels_available(set), operation, &worst[set]);
    }

    bool passed = true;
    for (int set = 0; kernels_available(set); set++) {
        printf("%-18s %-8s %.3f ULP at %a", sweep->label, kernels_available(set)->name,
               worst[set].ulp, worst[set].x);
        if (operation_is_binary(operation))
            printf(", %a", worst[set].y);
        bool within = worst[set].ulp <= sweep->function->bound;
        puts(within ? "" : "  OVER THE BOUND");
        passed &= within;
    }
    fflush(stdout);
    return passed;
}

int main(int argc, char **argv)
{
    struct sweep sweeps[4 + UNARY_FUNCTIONS] = {
        {"pow(x, y)", &general_pow, batch_choose_powers, POW_BATCHES},
        {"pow(x, 2.2)", &uniform_pow, choose_display_gamma, EVERY_FLOAT / 2},
        {"pow(x, small)", &uniform_pow, choose_small_exponent, POW_BATCHES},
        {"pow(x, short cut)", &uniform_pow, choose_short_cut,
         FOUR_BINADES * (sizeof short_cuts / sizeof *short_cuts)},
    };
    for (int i = 0; i < UNARY_FUNCTIONS; i++) {
        const struct function *function = &unary_functions[i];
        sweeps[4 + i] = (struct sweep){function->name, function, choose_consecutive, EVERY_FLOAT};
    }

    long stride = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    int swept = 0;
    bool passed = true;
    for (size_t i = 0; stride > 0 && i < sizeof sweeps / sizeof *sweeps; i++) {
        if (argc <= 2 || strcmp(argv[2], sweeps[i].function->name) == 0) {
            passed &= run(&sweeps[i], (uint32_t)stride);
            swept++;
        }
    }
    if (swept == 0) {
        fputs("usage: sweep [STRIDE [pow|exp|log|log10|tanh|sigmoid]]\n", stderr);
        return 2;
    }
    return passed ? 0 : 1;
}
