/*
 * The machine that runs fused elementwise programs without generating code.
 *
 * It has one accumulator: a block of vectors that stays in registers. A program is an array of
 * stages. Each applies one operation to the accumulator, perhaps with an operand from memory, and
 * jumps to the next. The first stage loads and the last one stores.
 */
#pragma once

#include "proto/dtype.h"

/* What the accumulator's lanes hold. Kinds of one width can mix in a program. */
enum lanes {
    LANES_F32,
    LANES_I32,
    LANES_I16,
    LANES_U8,
    /* These two have only the operations that depend on order. */
    LANES_U16,
    LANES_I8,
};

enum {
    LANES_KINDS = LANES_I8 + 1,
};

enum operation {
    /* The accumulator on the left, and an operand on the right. */
    OP_ADD,
    OP_SUBTRACT,
    OP_SUBTRACT_FROM,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_DIVIDE_INTO,
    OP_MAX,
    OP_MIN,
    OP_PRELU,
    /* Comparisons leave the integer 0 or 1. */
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AND,
    OP_OR,
    /* The parts of where(): the operand's bits or 0, by whether the accumulator is 0; and their or.
     */
    OP_PICK_IF,
    OP_PICK_UNLESS,
    OP_MERGE,
    /* On u8 lanes alone, for what would else need wider ones. */
    OP_ADD_SATURATED,
    OP_SUBTRACT_SATURATED,
    OP_DISTANCE,
    OP_POW,
    /* pow() with one exponent for every element: the first one of the operand. */
    OP_POW_UNIFORM,

    /* The accumulator alone. */
    OP_NEGATE,
    OP_ABS,
    OP_RELU,
    OP_SQUARE,
    OP_SQRT,
    OP_ROUND,
    OP_FLOOR,
    OP_CEIL,
    OP_EXP,
    OP_LOG,
    OP_LOG10,
    OP_TANH,
    OP_SIGMOID,
    OP_TO_F32,
    OP_TO_I32,
    /* Clamps an integer to the range of the stage's dtype. */
    OP_SATURATE,

    /* Between the accumulator and memory of the stage's dtype, converting as casts do. */
    OP_LOAD,
    OP_STORE,
};

enum {
    OP_COUNT = OP_STORE + 1,
    /* No instruction set's block has more bytes than this. */
    MAP_MAX_BLOCK_BYTES = 512,
};

static inline bool operation_is_binary(enum operation operation)
{
    return operation < OP_NEGATE;
}

static inline bool operation_is_comparison(enum operation operation)
{
    return operation >= OP_LESS && operation <= OP_NOT_EQUAL;
}

static inline int lanes_size(enum lanes lanes)
{
    static const int sizes[LANES_KINDS] = {4, 4, 2, 1, 2, 1};
    return sizes[lanes];
}

/* Its real type depends on the instruction set. */
typedef void (*stage_function)(void);

struct stage {
    /* NULL ends the program. */
    stage_function run;
    char *memory;
    /* All ones to move through `memory` block by block; 0 to use one block again and again. */
    size_t advance;
    /* The memory is unlikely to be in the cache. If it is, hints only cost time. */
    bool prefetches;
    /* In a first stage: reading is what takes the time, so halves pay. See halves.h. */
    bool waits_to_read;
};

struct stage_variants {
    /* Reads one element for each lane, or nothing. */
    stage_function stream;
    /* Reads one element for all lanes. */
    stage_function scalar;
};

/* Runs a program over `count` elements, a whole number of blocks of `block` elements. */
typedef void program_loop(const struct stage *program, size_t count, size_t block);

/* One stage that does the work of two neighbours on f32 lanes, and skips the second. */
struct stage_pair {
    enum operation first;
    enum operation second;
    /* By whether the first's operand is a scalar, then by whether the second's is. */
    stage_function both[2][2];
};

/* The stages for one kind of lanes. What it cannot do is NULL. */
struct stage_set {
    struct stage_variants compute[OP_COUNT];
    struct stage_variants load[TD_DTYPE_COUNT];
    /* For a program that starts by loading a stream: the loop has that stage built in. */
    program_loop *start[TD_DTYPE_COUNT];
    stage_function store[TD_DTYPE_COUNT];
    /* Stores past the cache, to memory that is aligned to a vector. */
    stage_function store_streaming[TD_DTYPE_COUNT];
    stage_function saturate[TD_DTYPE_COUNT];
};

/* A whole program of one f32 operation, in one loop. `right` is a stream or one scalar, and
 * for a relu it is `left`. */
typedef void binary_loop(float *result, const float *left, const float *right, size_t count);

struct binary_loops {
    binary_loop *stream;
    binary_loop *scalar;
};

/* What both a and b are, in an affine loop. */
enum coefficients {
    COEFFICIENT_STREAMS,
    COEFFICIENT_SCALARS,
    /* Streams that repeat every CYCLE_VECTORS vectors, as a pixel's channels do. */
    COEFFICIENT_CYCLES,
};

enum {
    COEFFICIENT_KINDS = COEFFICIENT_CYCLES + 1,
    CYCLE_VECTORS = 3,
};

/*
 * Whole programs that store f32. Most go by the dtype of x, which is a stream, and then by their
 * coefficients. What there is no loop for is NULL. Only those for u8 can store past the cache.
 */
struct affine_loops {
    /* x * a + b */
    program_loop *scale[TD_DTYPE_COUNT][COEFFICIENT_KINDS];
    /* (x - a) * b */
    program_loop *centre[TD_DTYPE_COUNT][COEFFICIENT_KINDS];
    /* relu(x * a + b + r), of f32 and scalars */
    program_loop *residual;
};

struct map_kernels {
    size_t vector_bytes;
    size_t block_bytes;
    const struct stage_set *stages[LANES_KINDS];
    /* The transcendental operations, by operation, on f32 lanes. */
    const struct stage_variants *maths;
    /* An entry with no stages ends them. */
    const struct stage_pair *pairs;
    /* By operation, then by whether a relu follows. */
    const struct binary_loops (*binary)[2];
    const struct affine_loops *affine;
    /* pow() of a stream of f32, by whether `x * a + b` comes first, then by whether a clip follows.
     * All else is scalar. NULL where the stages do as well. */
    program_loop *const (*gamma)[2];
    /*
     * What take_u8() costs for each element, in instructions on 16-byte vectors, with 256 entries.
     * A dearer program of one u8 stream is turned into such a table.
     */
    double (*look_up_work)(size_t entry_bytes);
    /* For any program. */
    program_loop *run;
};
