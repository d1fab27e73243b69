/*
 * Interval analysis. The language says that `abs(a - b) > 25` on u8 frames is f32 arithmetic, but
 * where every value is a small integer, f32 and narrow integer lanes give the same result, and the
 * narrow ones do two or four times as much in each instruction.
 */
#include "daemon/compiler/constant.h"
#include "daemon/compiler/fuse.h"

#include <math.h>

/* The value is an integer in this interval. Infinite bounds mean that nothing is known. */
struct range {
    double lowest;
    double highest;
};

static const struct range unknown = {-INFINITY, INFINITY};

static struct range range_of_dtype(enum td_dtype dtype)
{
    return dtype == TD_I32 ? unknown
                           : (struct range){td_dtypes[dtype].lowest, td_dtypes[dtype].highest};
}

static bool fits(struct range range, enum td_dtype dtype)
{
    return range.lowest >= td_dtypes[dtype].lowest && range.highest <= td_dtypes[dtype].highest;
}

static struct range enclose(struct range a, struct range b)
{
    return (struct range){fmin(a.lowest, b.lowest), fmax(a.highest, b.highest)};
}

static struct range scale(struct range range, double factor)
{
    double a = range.lowest * factor;
    double b = range.highest * factor;
    return (struct range){fmin(a, b), fmax(a, b)};
}

static struct range clamp(struct range range, struct range bounds)
{
    return (struct range){fmin(fmax(range.lowest, bounds.lowest), bounds.highest),
                          fmax(fmin(range.highest, bounds.highest), bounds.lowest)};
}

/* For known operands. Unknown for an operation that integer lanes do not have. */
static struct range range_of_operation(const struct term *term, struct range a, struct range b)
{
    switch (term->operation) {
    case OP_ADD:
        return (struct range){a.lowest + b.lowest, a.highest + b.highest};
    case OP_SUBTRACT:
        return (struct range){a.lowest - b.highest, a.highest - b.lowest};
    case OP_MULTIPLY:
        return enclose(scale(a, b.lowest), scale(a, b.highest));
    case OP_MAX:
        return (struct range){fmax(a.lowest, b.lowest), fmax(a.highest, b.highest)};
    case OP_MIN:
        return (struct range){fmin(a.lowest, b.lowest), fmin(a.highest, b.highest)};
    case OP_AND:
    case OP_OR:
        return range_of_dtype(term->dtype);
    case OP_PICK_IF:
    case OP_PICK_UNLESS:
        return enclose(b, (struct range){0, 0});
    case OP_MERGE:
        return enclose(a, b);
    case OP_NEGATE:
        return scale(a, -1);
    case OP_ABS:
        return (struct range){0, fmax(-a.lowest, a.highest)};
    case OP_RELU:
        return clamp(a, (struct range){0, INFINITY});
    case OP_TO_F32:
    case OP_TO_I32:
        return a;
    case OP_SATURATE:
        return clamp(a, range_of_dtype(term->dtype));
    default:
        return operation_is_comparison(term->operation) ? (struct range){0, 1} : unknown;
    }
}

static bool is_constant(const struct term *term)
{
    return term->operation == OP_LOAD && term->node->type->kind == NODE_CONSTANT;
}

/* A number passed by name may be any u8, and the plan then serves exactly those. */
static struct range range_of_constant(struct compiler *compiler, const struct node *node)
{
    const struct bare *bare = constant_bare(node);
    struct bare_summary summary = bare_summarise(compiler, bare);
    struct range range = unknown;
    if (summary.integers)
        range = (struct range){summary.lowest, summary.highest};
    else if (bare->shape.rank == 0 && bare_fits(compiler, bare, TD_U8))
        range = range_of_dtype(TD_U8);
    return fits(range, node->dtype) ? range : unknown;
}

static bool is_narrow(enum td_dtype dtype)
{
    return fits(range_of_dtype(dtype), TD_I16);
}

static bool has_narrow_ends(const struct expression *expression)
{
    for (int i = 0; i < expression->result_count; i++) {
        if (!is_narrow(expression->results[i]->dtype))
            return false;
    }
    for (int i = 0; i < expression->term_count; i++) {
        const struct term *term = &expression->terms[i];
        if (term->operation == OP_LOAD && !is_constant(term) && !is_narrow(term->dtype))
            return false;
    }
    return true;
}

/* LANES_I32 unless the range of every term is known and narrow. */
static enum lanes choose_lanes(struct compiler *compiler, const struct expression *expression,
                               struct range *ranges)
{
    if (!has_narrow_ends(expression))
        return LANES_I32;

    bool all_u8 = true;
    for (int i = 0; i < expression->term_count; i++) {
        const struct term *term = &expression->terms[i];
        if (is_constant(term))
            ranges[i] = range_of_constant(compiler, term->node);
        else if (term->operation == OP_LOAD)
            ranges[i] = range_of_dtype(term->dtype);
        else
            ranges[i] = range_of_operation(term, ranges[term->left],
                                           term->right == NO_TERM ? unknown : ranges[term->right]);
        if (!fits(ranges[i], TD_I16))
            return LANES_I32;
        if (term->operation == OP_SATURATE && term->dtype == TD_U16 &&
            ranges[term->left].lowest < 0)
            return LANES_I32;
        all_u8 &=
            fits(ranges[i], TD_U8) && (term->operation != OP_SATURATE || term->dtype != TD_I8);
    }
    for (int i = 0; i < expression->result_count; i++)
        all_u8 &= expression->results[i]->dtype == TD_U8;
    return all_u8 ? LANES_U8 : LANES_I16;
}

static bool changes_nothing(const struct expression *expression, const struct term *term,
                            const struct range *ranges)
{
    bool narrowed = expression->lanes != LANES_I32;
    if (term->operation != OP_SATURATE)
        return narrowed && (term->operation == OP_TO_F32 || term->operation == OP_TO_I32);
    if (narrowed)
        return fits(ranges[term->left], term->dtype);
    return term->dtype == TD_I32 ||
           fits(range_of_dtype(expression->terms[term->left].dtype), term->dtype);
}

void expression_narrow(struct compiler *compiler, struct expression *expression)
{
    size_t count = (size_t)expression->term_count;
    struct range *ranges = compile_borrow(compiler, count, sizeof *ranges);
    int *replacement = compile_borrow(compiler, count, sizeof *replacement);
    expression->lanes = choose_lanes(compiler, expression, ranges);

    for (int i = 0; i < expression->term_count; i++) {
        struct term *term = &expression->terms[i];
        replacement[i] = changes_nothing(expression, term, ranges) ? replacement[term->left] : i;
        if (term->left != NO_TERM)
            term->left = replacement[term->left];
        if (term->right != NO_TERM)
            term->right = replacement[term->right];
        if (expression->lanes == LANES_I32)
            continue;
        term->lanes = expression->lanes;
        if (is_constant(term)) {
            term->dtype = expression->lanes == LANES_U8 ? TD_U8 : TD_I16;
            term->node = build_constant(compiler, constant_bare(term->node), term->dtype);
        }
    }

    for (int i = 0; i < expression->result_count; i++) {
        int index = replacement[expression->result_terms[i]];
        const struct term *term = &expression->terms[index];
        bool store_saturates_too =
            term->operation == OP_SATURATE && term->dtype == expression->results[i]->dtype;
        expression->result_terms[i] = store_saturates_too ? term->left : index;
    }
}
