/* From a request to a plan: parse it, match its outputs, and schedule them. */
#include "daemon/compiler/functions/filter.h"
#include "daemon/compiler/functions/siblings.h"
#include "daemon/compiler/parser.h"
#include "daemon/compiler/schedule.h"
#include "daemon/compiler/sink.h"
#include "daemon/compiler/view.h"

#include <stdlib.h>

static struct td_text keep_text(struct compiler *compiler, struct td_text text)
{
    return (struct td_text){compile_keep_copy(compiler, text.bytes, text.length, 1), text.length};
}

static void check_destination(struct compiler *compiler, const struct argument *output,
                              const struct node *node)
{
    const struct td_layout *layout = &output->layout;
    if (layout->dtype == node->dtype && td_shape_equal(&layout->shape, &node->shape))
        return;
    compile_fail(compiler, NULL, layout->dtype == node->dtype ? TD_BAD_SHAPE : TD_BAD_TYPE,
                 "output '%.*s' is %s %s, but its value is %s %s", td_text_width(output->name),
                 output->name.bytes, td_dtype_name(layout->dtype),
                 td_shape_format(&layout->shape).text, td_dtype_name(node->dtype),
                 td_shape_format(&node->shape).text);
}

static struct plan_output match_output(struct compiler *compiler, const struct scope *scope,
                                       const struct argument *output)
{
    const struct variable *variable = scope_find(scope, output->name);
    if (!variable || !variable->assigned) {
        compile_fail(compiler, NULL, TD_BAD_PROGRAM, "the program does not assign output '%.*s'",
                     td_text_width(output->name), output->name.bytes);
    }
    struct node *node = value_tensor(compiler, &variable->value, TD_F32);
    if (node->resident)
        node = build_copy(compiler, node);
    node->stored = true;

    bool is_inline = output->kind != ARGUMENT_SHARED;
    if (!is_inline)
        check_destination(compiler, output, node);
    return (struct plan_output){
        .name = keep_text(compiler, output->name),
        .layout = is_inline ? td_layout_dense(node->dtype, &node->shape) : output->layout,
        .is_inline = is_inline,
        .node = node,
    };
}

static void compile(struct compiler *compiler)
{
    const struct request *request = compiler->request;
    struct plan *plan = compiler->plan;
    struct td_text *input_names =
        compile_keep(compiler, (size_t)request->input_count, sizeof *input_names);
    for (int i = 0; i < request->input_count; i++)
        input_names[i] = keep_text(compiler, request->inputs[i].name);
    plan->input_names = input_names;
    plan->input_count = request->input_count;
    plan->output_count = request->wants_last_value ? 1 : request->output_count;

    struct scope scope = {0};
    scope_add_inputs(compiler, &scope);
    parse_program(compiler, &scope);

    struct argument last = {.name = scope.last->name, .kind = ARGUMENT_INLINE};
    const struct argument *outputs = request->wants_last_value ? &last : request->outputs;
    plan->outputs = compile_keep(compiler, (size_t)plan->output_count, sizeof *plan->outputs);
    for (int i = 0; i < plan->output_count; i++)
        plan->outputs[i] = match_output(compiler, &scope, &outputs[i]);

    fuse_filter_casts(compiler);
    share_reductions(compiler);
    sink_views(compiler);
    schedule_passes(compiler);
    plan->formula_count = compiler->formula_count;
    plan->formulas = compile_keep_copy(compiler, compiler->formulas, (size_t)plan->formula_count,
                                       sizeof *plan->formulas);
}

/* Apart from its caller, so that no local variable changes between setjmp() and longjmp(). */
static bool try_to_compile(struct compiler *compiler)
{
    if (setjmp(compiler->failed))
        return false;
    compile(compiler);
    return true;
}

struct plan *plan_compile(const struct request *request, const struct aliasing *aliasing,
                          const struct machine *machine, struct td_error *error)
{
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan) {
        td_error_set(error, TD_LIMIT, "out of memory");
        return NULL;
    }
    plan->references = 1;

    struct compiler compiler = {
        .request = request,
        .aliasing = aliasing,
        .machine = machine,
        .plan = plan,
        .error = error,
    };
    bool compiled = try_to_compile(&compiler);
    arena_free(&compiler.temporary);
    if (compiled)
        return plan;
    plan_release(plan);
    return NULL;
}

void plan_release(struct plan *plan)
{
    if (--plan->references > 0)
        return;
    arena_free(&plan->arena);
    free(plan);
}
