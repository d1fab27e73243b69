#include "daemon/compiler/bare.h"

#include "daemon/compiler/view.h"

#include <math.h>

struct summarised {
    struct bare bare;
    struct bare_summary summary;
    const struct summarised *next;
};

/* Lists of lists multiply, so this bounds all that a program's own lists may hold. */
static void count_list_elements(struct compiler *compiler, int64_t elements)
{
    const int limit = 4 * PLAN_MAX_FORMULAS;
    compiler->list_elements += elements;
    if (compiler->list_elements > limit) {
        compile_fail(compiler, compiler->here, TD_LIMIT,
                     "the program's lists hold more than %d numbers: pass a tensor", limit);
    }
}

static int add_formula(struct compiler *compiler, struct formula formula, double value)
{
    int index = compiler->formula_count++;
    if (index == PLAN_MAX_FORMULAS) {
        compile_fail(compiler, compiler->here, TD_LIMIT,
                     "the program has more than %d bare numbers: pass a tensor", PLAN_MAX_FORMULAS);
    }
    compiler->formulas = compile_grow(compiler, compiler->formulas, index, sizeof formula);
    compiler->values = compile_grow(compiler, compiler->values, index, sizeof value);
    compiler->formulas[index] = formula;
    compiler->values[index] = value;
    return index;
}

static struct value value_of_bare(struct compiler *compiler, const struct bare *bare)
{
    struct bare *copy = compile_borrow(compiler, 1, sizeof *copy);
    *copy = *bare;
    return (struct value){.kind = VALUE_BARE, .bare = copy};
}

static struct value value_of_formula(struct compiler *compiler, int formula)
{
    int *formulas = compile_keep_copy(compiler, &formula, 1, sizeof formula);
    return value_of_bare(compiler, &(struct bare){.formulas = formulas});
}

int64_t bare_locate(const struct bare *bare, int64_t index)
{
    int64_t position = bare->offset;
    for (int axis = bare->shape.rank - 1; index > 0; axis--) {
        position += index % bare->shape.size[axis] * bare->stride[axis];
        index /= bare->shape.size[axis];
    }
    return position;
}

static int formula_at(struct compiler *compiler, const struct bare *bare, int64_t index)
{
    int64_t position = bare_locate(bare, index);
    if (bare->formulas)
        return bare->formulas[position];
    const double *numbers = compiler->request->inputs[bare->input].data;
    struct formula formula = {.kind = FORMULA_INPUT, .left = bare->input, .right = (int)position};
    return add_formula(compiler, formula, numbers[position]);
}

static struct value value_of_array(struct compiler *compiler, const struct bare *bare)
{
    if (bare->shape.rank == 0)
        return value_of_formula(compiler, formula_at(compiler, bare, 0));
    return value_of_bare(compiler, bare);
}

static struct bare dense_bare(const struct td_shape *shape)
{
    struct bare bare = {.shape = *shape};
    struct td_layout layout = td_layout_dense(TD_F32, shape);
    memcpy(bare.stride, layout.stride, sizeof bare.stride);
    return bare;
}

struct value bare_literal(struct compiler *compiler, double number, bool whole)
{
    struct formula formula = {.kind = FORMULA_LITERAL, .whole = whole, .literal = number};
    return value_of_formula(compiler, add_formula(compiler, formula, number));
}

struct value bare_input(struct compiler *compiler, int input)
{
    struct bare bare = dense_bare(&compiler->request->inputs[input].layout.shape);
    bare.input = input;
    return value_of_array(compiler, &bare);
}

struct value bare_list(struct compiler *compiler, const struct value *items, int count)
{
    for (int i = 0; i < count; i++) {
        if (items[i].kind != VALUE_BARE ||
            !td_shape_equal(&items[i].bare->shape, &items[0].bare->shape))
            return (struct value){.kind = VALUE_LIST, .list = {items, count}};
    }

    struct td_shape item = count > 0 ? items[0].bare->shape : (struct td_shape){0};
    struct td_shape shape = {.rank = item.rank + 1, .size = {count}};
    if (shape.rank > TD_MAX_RANK)
        compile_fail(compiler, compiler->here, TD_BAD_SHAPE, "a rank above %d", TD_MAX_RANK);
    memcpy(shape.size + 1, item.size, (size_t)item.rank * sizeof *item.size);
    int64_t each = td_shape_elements(&item);
    count_list_elements(compiler, count * each);
    if (!td_shape_is_valid(&shape))
        compile_fail(compiler, compiler->here, TD_LIMIT, "the list has too many elements");

    int *formulas = compile_keep(compiler, (size_t)(count * each), sizeof *formulas);
    for (int64_t i = 0; i < count * each; i++)
        formulas[i] = formula_at(compiler, items[i / each].bare, i % each);
    struct bare bare = dense_bare(&shape);
    bare.formulas = formulas;
    return value_of_bare(compiler, &bare);
}

struct value bare_view(struct compiler *compiler, const struct bare *bare,
                       const struct view_map *map, const struct td_shape *shape)
{
    struct bare viewed = *bare;
    viewed.shape = *shape;
    viewed.offset += view_map_strides(map, shape->rank, bare->stride, viewed.stride);
    return value_of_array(compiler, &viewed);
}

struct value bare_element(struct compiler *compiler, const struct value *list, int64_t index)
{
    struct value element = value_of_formula(compiler, formula_at(compiler, list->bare, index));
    element.source = list->source;
    return element;
}

struct value bare_fold(struct compiler *compiler, enum formula_kind kind, const struct value *left,
                       const struct value *right)
{
    int a = formula_at(compiler, left->bare, 0);
    int b = formula_at(compiler, right->bare, 0);
    double result = 0;
    const char *problem = formula_fold(kind, compiler->values[a], compiler->values[b], &result);
    if (problem)
        compile_fail(compiler, compiler->here, TD_BAD_PROGRAM, "%s", problem);

    const struct formula *formulas = compiler->formulas;
    if (formulas[a].kind != FORMULA_LITERAL || formulas[b].kind != FORMULA_LITERAL) {
        struct formula formula = {.kind = kind, .left = a, .right = b};
        return value_of_formula(compiler, add_formula(compiler, formula, result));
    }

    bool makes_fraction =
        kind == FORMULA_DIVIDE || (kind == FORMULA_POWER && compiler->values[b] < 0);
    bool whole = formulas[a].whole && formulas[b].whole && !makes_fraction;
    if (whole && isinf(result))
        compile_fail(compiler, compiler->here, TD_BAD_PROGRAM, "the number is too large");
    bool is_integer_zero = whole && result == 0;
    return bare_literal(compiler, is_integer_zero ? 0 : result, whole);
}

static bool same_elements(const struct bare *a, const struct bare *b)
{
    return a->formulas == b->formulas && a->offset == b->offset &&
           td_shape_equal(&a->shape, &b->shape) &&
           memcmp(a->stride, b->stride, sizeof a->stride) == 0;
}

static struct bare_summary summarise(const struct compiler *compiler, const struct bare *bare)
{
    struct bare_summary summary = {true, true, true, INFINITY, -INFINITY};
    int64_t elements = td_shape_elements(&bare->shape);
    for (int64_t i = 0; i < elements; i++) {
        const struct formula *formula = &compiler->formulas[bare->formulas[bare_locate(bare, i)]];
        if (formula->kind != FORMULA_LITERAL)
            return (struct bare_summary){0};
        summary.whole &= formula->whole;
        summary.integers &= formula->literal == floor(formula->literal);
        summary.lowest = fmin(summary.lowest, formula->literal);
        summary.highest = fmax(summary.highest, formula->literal);
    }
    return summary;
}

/* Every operation asks about its operands, so a list is read only the first time. */
struct bare_summary bare_summarise(struct compiler *compiler, const struct bare *bare)
{
    if (!bare->formulas)
        return (struct bare_summary){0};
    if (bare->shape.rank == 0)
        return summarise(compiler, bare);

    for (const struct summarised *list = compiler->summarised; list; list = list->next) {
        if (same_elements(&list->bare, bare))
            return list->summary;
    }
    struct summarised *list = compile_borrow(compiler, 1, sizeof *list);
    *list = (struct summarised){*bare, summarise(compiler, bare), compiler->summarised};
    compiler->summarised = list;
    return list->summary;
}

static void add_fact(struct compiler *compiler, struct fact fact)
{
    if (compiler->formulas[fact.formula].kind == FORMULA_LITERAL)
        return;
    fact.next = compiler->plan->facts;
    compiler->plan->facts = compile_keep_copy(compiler, &fact, 1, sizeof fact);
}

double bare_number(struct compiler *compiler, const struct bare *bare)
{
    int formula = formula_at(compiler, bare, 0);
    double number = compiler->values[formula];
    add_fact(compiler, (struct fact){.kind = FACT_EQUALS, .formula = formula, .number = number});
    return number;
}

bool bare_fits(struct compiler *compiler, const struct bare *bare, enum td_dtype dtype)
{
    int formula = formula_at(compiler, bare, 0);
    bool fits = td_dtype_fits(dtype, compiler->values[formula]);
    enum fact_kind kind = fits ? FACT_FITS : FACT_DOES_NOT_FIT;
    add_fact(compiler, (struct fact){.kind = kind, .formula = formula, .dtype = dtype});
    return fits;
}
