#include "daemon/compiler/formula.h"

#include <math.h>

/* From the exact remainder: floor(1 / 0.1) would be 10, where Python gives 9. */
static double floor_divide(double left, double right)
{
    double remainder = fmod(left, right);
    double quotient = round((left - remainder) / right);
    if (remainder != 0 && (remainder < 0) != (right < 0))
        quotient -= 1;
    return quotient == 0 ? copysign(0, left / right) : quotient;
}

static const char *fold_power(double base, double exponent, double *result)
{
    *result = pow(base, exponent);
    if (isfinite(*result) || !isfinite(base) || !isfinite(exponent))
        return NULL;
    if (base == 0)
        return "zero to a negative power";
    return isnan(*result) ? "a negative number to a fractional power" : "the power is too large";
}

const char *formula_fold(enum formula_kind kind, double left, double right, double *result)
{
    switch (kind) {
    case FORMULA_ADD:
        *result = left + right;
        break;
    case FORMULA_SUBTRACT:
        *result = left - right;
        break;
    case FORMULA_MULTIPLY:
        *result = left * right;
        break;
    case FORMULA_DIVIDE:
    case FORMULA_FLOOR_DIVIDE:
        if (right == 0)
            return "division by zero";
        *result = kind == FORMULA_DIVIDE ? left / right : floor_divide(left, right);
        break;
    case FORMULA_POWER:
        return fold_power(left, right, result);
    case FORMULA_MAX:
        *result = right > left ? right : left;
        break;
    case FORMULA_MIN:
        *result = right < left ? right : left;
        break;
    case FORMULA_AND:
    case FORMULA_OR:
        if (fabs(left) > 0x1p53 || fabs(right) > 0x1p53)
            return "the number is too large for a bitwise operation";
        *result = (double)(kind == FORMULA_AND ? (int64_t)left & (int64_t)right
                                               : (int64_t)left | (int64_t)right);
        break;
    case FORMULA_NEGATE:
        *result = -left;
        break;
    case FORMULA_FLOOR:
        *result = floorf((float)left);
        break;
    case FORMULA_CEIL:
        *result = ceilf((float)left);
        break;
    default:
        *result = fabs(left);
        break;
    }
    return NULL;
}

bool formulas_evaluate(const struct formula *formulas, int count, const struct argument *inputs,
                       double *values)
{
    for (int i = 0; i < count; i++) {
        const struct formula *formula = &formulas[i];
        if (formula->kind == FORMULA_LITERAL)
            values[i] = formula->literal;
        else if (formula->kind == FORMULA_INPUT)
            values[i] = ((const double *)inputs[formula->left].data)[formula->right];
        else if (formula_fold(formula->kind, values[formula->left], values[formula->right],
                              &values[i]))
            return false;
    }
    return true;
}

bool facts_hold(const struct fact *facts, const double *values)
{
    for (const struct fact *fact = facts; fact; fact = fact->next) {
        double value = values[fact->formula];
        bool holds = fact->kind == FACT_EQUALS
                         ? value == fact->number
                         : td_dtype_fits(fact->dtype, value) == (fact->kind == FACT_FITS);
        if (!holds)
            return false;
    }
    return true;
}
