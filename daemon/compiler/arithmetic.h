/* The operators of the language. */
#pragma once

#include "daemon/compiler/compiler.h"
#include "daemon/compiler/value.h"
#include "kernels/map/map.h"

/* Python's order, loosest first. Unary minus lies between the last two. */
enum precedence {
    PRECEDENCE_COMPARISON,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_POWER,
};

struct infix {
    const char *symbol;
    enum precedence precedence;
    /* What it does to tensors, and to two bare numbers. FORMULA_LITERAL: they do not fold. */
    enum operation operation;
    enum formula_kind formula;
    struct node *(*build)(struct compiler *compiler, const struct infix *infix,
                          const struct value operands[2]);
};

/* NULL if the symbol is not a binary operator. */
const struct infix *infix_find(struct td_text symbol);

struct value infix_apply(struct compiler *compiler, const struct infix *infix,
                         const struct value *left, const struct value *right);

struct value arithmetic_negate(struct compiler *compiler, const struct value *operand);
struct value arithmetic_abs(struct compiler *compiler, const struct value *operand);
