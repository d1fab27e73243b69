#include "daemon/compiler/constant.h"

#include "daemon/compiler/build.h"
#include "daemon/compiler/view.h"

struct constant_link {
    struct node *node;
    const struct constant_link *next;
};

static const struct operator_type constant_type = {.kind = NODE_CONSTANT, .name = "constant"};

const struct bare *constant_bare(const struct node *node)
{
    return node->parameters;
}

/* Equal literals are one node, or the expressions around them would not be seen to be equal. */
static struct node *find_literal(const struct compiler *compiler, const struct bare *bare,
                                 enum td_dtype dtype)
{
    const struct formula *wanted = &compiler->formulas[bare->formulas[0]];
    for (const struct constant_link *link = compiler->plan->constants; link; link = link->next) {
        if (link->node->dtype != dtype || link->node->shape.rank != 0)
            continue;
        const struct formula *found = &compiler->formulas[constant_bare(link->node)->formulas[0]];
        if (found->kind == FORMULA_LITERAL && wanted->kind == FORMULA_LITERAL &&
            found->literal == wanted->literal &&
            !__builtin_signbit(found->literal) == !__builtin_signbit(wanted->literal))
            return link->node;
    }
    return NULL;
}

/* Constants are converted on the event loop, so their total must stay in step with the request. */
static void count_elements(struct compiler *compiler, int64_t elements)
{
    int64_t limit = 4 * PLAN_MAX_FORMULAS;
    for (int i = 0; i < compiler->request->input_count; i++) {
        const struct argument *input = &compiler->request->inputs[i];
        if (input->kind == ARGUMENT_BARE)
            limit += 4 * td_shape_elements(&input->layout.shape);
    }
    compiler->constant_elements += elements;
    if (compiler->constant_elements > limit) {
        compile_fail(compiler, compiler->here, TD_LIMIT,
                     "the program uses too many slices of long lists: pass a tensor");
    }
}

struct node *build_constant(struct compiler *compiler, const struct bare *bare, enum td_dtype dtype)
{
    struct node *node = bare->shape.rank == 0 ? find_literal(compiler, bare, dtype) : NULL;
    if (node)
        return node;

    struct node prototype = {
        .type = &constant_type,
        .dtype = dtype,
        .shape = bare->shape,
        .parameters = bare,
        .parameter_bytes = sizeof *bare,
    };
    node = build_node(compiler, &prototype);
    if (node->resident)
        return node;

    struct plan *plan = compiler->plan;
    struct td_layout layout = td_layout_dense(dtype, &node->shape);
    count_elements(compiler, td_shape_elements(&node->shape));
    node->resident = true;
    node->placement = placement_of_layout(plan_constant_region(plan), &layout);
    node->placement.offset = (int64_t)plan->constant_bytes;
    plan->constant_bytes += ((size_t)td_layout_bytes(&layout) + 3) / 4 * 4;
    struct constant_link link = {node, plan->constants};
    plan->constants = compile_keep_copy(compiler, &link, 1, sizeof link);
    return node;
}

struct node *build_filled(struct compiler *compiler, enum td_dtype dtype,
                          const struct td_shape *shape, double number)
{
    struct value literal = bare_literal(compiler, number, false);
    return build_repeated(compiler, build_constant(compiler, literal.bare, dtype), shape);
}

void plan_bind_constants(const struct plan *plan, const struct argument *inputs,
                         const double *values, char *region)
{
    for (const struct constant_link *link = plan->constants; link; link = link->next) {
        const struct node *node = link->node;
        const struct bare *bare = constant_bare(node);
        char *element = region + node->placement.offset;
        int64_t elements = td_shape_elements(&node->shape);
        for (int64_t i = 0; i < elements; i++, element += td_dtype_size(node->dtype)) {
            int64_t position = bare_locate(bare, i);
            double number = bare->formulas ? values[bare->formulas[position]]
                                           : ((const double *)inputs[bare->input].data)[position];
            td_dtype_store(node->dtype, element, number);
        }
    }
}
