/*
 * Arithmetic on bare numbers. A plan keeps the formulas and not their values, so one plan serves
 * every value of a gain or a threshold. Where compilation did depend on a value, as with a slice
 * bound, the plan keeps that as a fact, and serves only requests for which all its facts hold.
 */
#pragma once

#include "daemon/compiler/request.h"

enum formula_kind {
    FORMULA_LITERAL,
    FORMULA_INPUT,
    FORMULA_ADD,
    FORMULA_SUBTRACT,
    FORMULA_MULTIPLY,
    FORMULA_DIVIDE,
    FORMULA_FLOOR_DIVIDE,
    FORMULA_POWER,
    FORMULA_MAX,
    FORMULA_MIN,
    FORMULA_AND,
    FORMULA_OR,
    FORMULA_NEGATE,
    FORMULA_ABS,
    /* Of the number as f32. */
    FORMULA_FLOOR,
    FORMULA_CEIL,
};

struct formula {
    enum formula_kind kind;
    /* A literal that Python would hold as an int. */
    bool whole;
    /* Earlier formulas; for FORMULA_INPUT, the input and the element within it. */
    int left;
    int right;
    double literal;
};

enum fact_kind {
    FACT_EQUALS,
    FACT_FITS,
    FACT_DOES_NOT_FIT,
};

struct fact {
    enum fact_kind kind;
    int formula;
    double number;
    enum td_dtype dtype;
    const struct fact *next;
};

/* NULL, or why Python would raise an exception. */
const char *formula_fold(enum formula_kind kind, double left, double right, double *result);

/* False if a formula has no value for these inputs. */
bool formulas_evaluate(const struct formula *formulas, int count, const struct argument *inputs,
                       double *values);

bool facts_hold(const struct fact *facts, const double *values);
