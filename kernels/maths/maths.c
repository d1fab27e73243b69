#include "kernels/maths/maths.h"

#define ENTRY(name) ((stage_function)ISA_SYMBOL(name))

const struct stage_variants ISA_SYMBOL(maths_stages)[OP_COUNT] = {
    [OP_POW] = {ENTRY(pow_stream_stage), ENTRY(pow_scalar_stage)},
    [OP_POW_UNIFORM] = {ENTRY(pow_uniform_stage), ENTRY(pow_uniform_stage)},
    [OP_EXP] = {ENTRY(exp_stage), NULL},
    [OP_LOG] = {ENTRY(log_stage), NULL},
    [OP_LOG10] = {ENTRY(log10_stage), NULL},
    [OP_TANH] = {ENTRY(tanh_stage), NULL},
    [OP_SIGMOID] = {ENTRY(sigmoid_stage), NULL},
};
