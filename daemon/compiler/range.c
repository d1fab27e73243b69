#include "daemon/compiler/range.h"

#include "daemon/compiler/constant.h"
#include "daemon/compiler/elementwise.h"

#include <math.h>

enum {
    /* A walk down an expression gives up after this many nodes, or at a longer list. */
    MOST_VISITS = 32,
    MOST_CONSTANT_ELEMENTS = 16,
};

const struct range range_unknown = {-INFINITY, INFINITY};

struct range range_of_dtype(enum td_dtype dtype)
{
    return td_dtype_size(dtype) == 4
               ? range_unknown
               : (struct range){td_dtypes[dtype].lowest, td_dtypes[dtype].highest};
}

bool range_fits(struct range range, enum td_dtype dtype)
{
    return range.lowest >= td_dtypes[dtype].lowest && range.highest <= td_dtypes[dtype].highest;
}

bool range_is_short(struct range range)
{
    return range_fits(range, TD_I16) || range_fits(range, TD_U16);
}

struct range range_enclose(struct range a, struct range b)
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

struct range range_of_operation(enum operation operation, enum td_dtype dtype, struct range a,
                                struct range b)
{
    switch (operation) {
    case OP_ADD:
        return (struct range){a.lowest + b.lowest, a.highest + b.highest};
    case OP_SUBTRACT:
        return (struct range){a.lowest - b.highest, a.highest - b.lowest};
    case OP_MULTIPLY:
        return range_enclose(scale(a, b.lowest), scale(a, b.highest));
    case OP_MAX:
        return (struct range){fmax(a.lowest, b.lowest), fmax(a.highest, b.highest)};
    case OP_MIN:
        return (struct range){fmin(a.lowest, b.lowest), fmin(a.highest, b.highest)};
    case OP_AND:
    case OP_OR:
        return range_of_dtype(dtype);
    case OP_PICK_IF:
    case OP_PICK_UNLESS:
        return range_enclose(b, (struct range){0, 0});
    case OP_MERGE:
        return range_enclose(a, b);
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
        return clamp(a, range_of_dtype(dtype));
    default:
        return operation_is_comparison(operation) ? (struct range){0, 1} : range_unknown;
    }
}

/* A number passed by name may be any value of the first of these that it fits. */
struct range range_of_constant(struct compiler *compiler, const struct node *node)
{
    static const enum td_dtype dtypes[] = {TD_U8, TD_I8, TD_I16, TD_U16};
    const struct bare *bare = constant_bare(node);
    struct bare_summary summary = bare_summarise(compiler, bare);
    if (summary.integers) {
        struct range range = {summary.lowest, summary.highest};
        return range_fits(range, node->dtype) ? range : range_unknown;
    }
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes && bare->shape.rank == 0; i++) {
        struct range range = range_of_dtype(dtypes[i]);
        if (range_fits(range, node->dtype) && bare_fits(compiler, bare, dtypes[i]))
            return range;
    }
    return range_unknown;
}

static enum operation operation_of(const struct node *node)
{
    return ((const struct elementwise *)node->parameters)->operation;
}

static struct range walk(struct compiler *compiler, const struct node *node, int *visits)
{
    if (++*visits > MOST_VISITS)
        return range_unknown;
    if (node->type->kind == NODE_CONSTANT &&
        td_shape_elements(&node->shape) <= MOST_CONSTANT_ELEMENTS)
        return range_of_constant(compiler, node);
    if (node->type->kind != NODE_ELEMENTWISE)
        return range_of_dtype(node->dtype);

    struct range operands[2] = {range_unknown, range_unknown};
    for (int i = 0; i < node->input_count; i++) {
        operands[i] = walk(compiler, node->inputs[i], visits);
        if (!range_is_short(operands[i]))
            return range_unknown;
    }
    return range_of_operation(operation_of(node), node->dtype, operands[0], operands[1]);
}

struct range range_of_node(struct compiler *compiler, const struct node *node)
{
    int visits = 0;
    return walk(compiler, node, &visits);
}

struct node *build_as_integers(struct compiler *compiler, struct node *x)
{
    static const enum td_dtype dtypes[] = {TD_U8, TD_I8, TD_I16, TD_U16};
    if (x->dtype != TD_F32 || x->type->kind != NODE_ELEMENTWISE)
        return x;
    struct range range = range_of_node(compiler, x);
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
        if (range_fits(range, dtypes[i]))
            return build_cast(compiler, x, dtypes[i]);
    }
    return x;
}

/* For an expression whose range is known, and which is therefore small. */
static bool is_never_negative_zero(const struct node *node)
{
    if (node->type->kind != NODE_ELEMENTWISE)
        return false;
    switch (operation_of(node)) {
    case OP_TO_F32:
    case OP_ABS:
    case OP_RELU:
        return true;
    case OP_ADD:
        return is_never_negative_zero(node->inputs[0]) || is_never_negative_zero(node->inputs[1]);
    case OP_SUBTRACT:
        return is_never_negative_zero(node->inputs[0]);
    default:
        return false;
    }
}

struct node *build_as_exact_integers(struct compiler *compiler, struct node *x)
{
    struct node *integers = build_as_integers(compiler, x);
    return integers != x && is_never_negative_zero(x) ? integers : x;
}
