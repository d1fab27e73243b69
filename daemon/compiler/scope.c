#include "daemon/compiler/scope.h"

#include "daemon/compiler/bare.h"
#include "daemon/compiler/build.h"
#include "daemon/compiler/hash.h"

static const struct operator_type input_type = {.kind = NODE_INPUT, .name = "input"};

static size_t bucket_of(struct td_text name)
{
    return hash_bytes(0, name.bytes, name.length) % COMPILER_BUCKETS;
}

struct variable *scope_find(const struct scope *scope, struct td_text name)
{
    struct variable *variable = scope->buckets[bucket_of(name)];
    while (variable && !td_text_equal(variable->name, name))
        variable = variable->next;
    return variable;
}

static struct variable *declare(struct compiler *compiler, struct scope *scope, struct td_text name)
{
    struct variable **bucket = &scope->buckets[bucket_of(name)];
    struct variable *variable = compile_borrow(compiler, 1, sizeof *variable);
    *variable = (struct variable){.name = name, .next = *bucket};
    *bucket = variable;
    return variable;
}

static struct value input_value(struct compiler *compiler, int index)
{
    const struct argument *input = &compiler->request->inputs[index];
    if (input->kind == ARGUMENT_BARE)
        return bare_input(compiler, index);
    struct node prototype = {
        .type = &input_type,
        .dtype = input->layout.dtype,
        .shape = input->layout.shape,
        .parameters = &index,
        .parameter_bytes = sizeof index,
        .resident = true,
        .placement = placement_of_layout(index, &input->layout),
    };
    return value_of_tensor(build_node(compiler, &prototype));
}

void scope_add_inputs(struct compiler *compiler, struct scope *scope)
{
    for (int i = 0; i < compiler->request->input_count; i++) {
        struct variable *variable = declare(compiler, scope, compiler->request->inputs[i].name);
        variable->value = input_value(compiler, i);
    }
}

void scope_assign(struct compiler *compiler, struct scope *scope, struct td_text name,
                  struct value value)
{
    struct variable *variable = scope_find(scope, name);
    if (!variable)
        variable = declare(compiler, scope, name);
    variable->value = value;
    variable->assigned = true;
    scope->last = variable;
}
