/* A pass in words, such as "y [3, 224, 224] = elementwise[32-bit multiply relu](x, g)". */
#include "daemon/compiler/elementwise.h"
#include "daemon/compiler/map_program.h"
#include "daemon/compiler/plan.h"

#include <stdarg.h>
#include <stdio.h>

struct line {
    const struct plan *plan;
    char *next;
    size_t room;
};

__attribute__((format(printf, 2, 3))) static void append(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(line->next, line->room, format, arguments);
    va_end(arguments);
    length = length < line->room ? length : line->room - 1;
    line->next += length;
    line->room -= length;
}

static void append_region(struct line *line, int region)
{
    const struct plan *plan = line->plan;
    if (region > plan_constant_region(plan)) {
        append(line, "$%d", region - plan_constant_region(plan));
        return;
    }
    struct td_text name = td_text_of("constant");
    if (region < plan->input_count)
        name = plan->input_names[region];
    else if (region < plan_constant_region(plan))
        name = plan->outputs[region - plan->input_count].name;
    append(line, "%.*s", td_text_width(name), name.bytes);
}

static void append_computation(struct line *line, const struct node *node,
                               const struct map_program *map);

static void append_arguments(struct line *line, struct node *const *inputs, int count)
{
    append(line, "(");
    for (int i = 0; i < count && line->room > 1; i++) {
        append(line, "%s", i > 0 ? ", " : "");
        if (inputs[i]->resident)
            append_region(line, inputs[i]->placement.region);
        else
            append_computation(line, inputs[i], inputs[i]->map);
    }
    append(line, ")");
}

static void append_computation(struct line *line, const struct node *node,
                               const struct map_program *map)
{
    append(line, "%s", node->type->name);
    if (!map) {
        append_arguments(line, node->inputs, node->input_count);
        return;
    }
    append(line, "[%d-bit", 8 * map->lane_size);
    for (int i = 0; i < map->step_count; i++) {
        enum operation operation = map->steps[i].operation;
        if (operation != OP_LOAD && operation != OP_STORE)
            append(line, " %s", operation_name(operation));
    }
    append(line, "]");
    append_arguments(line, map->streams, map->operand_count);
}

void plan_describe_pass(const struct plan *plan, int index, char *text, size_t size)
{
    const struct pass *pass = &plan->passes[index];
    const struct map_program *map = pass->map;
    struct line line = {.plan = plan, .room = size};
    line.next = text;
    append_region(&line, pass->target.region);
    for (int i = map ? map->operand_count + 1 : 0; map && i < map->stream_count; i++) {
        append(&line, ", ");
        append_region(&line, map->streams[i]->placement.region);
    }
    append(&line, " %s = ", td_shape_format(&pass->node->shape).text);
    if (pass->copies) {
        append(&line, "copy of ");
        append_region(&line, pass->node->placement.region);
    } else {
        append_computation(&line, pass->node, map);
    }

    struct td_shape tile = box_shape(&pass->tile);
    if (pass->tile_count > 1)
        append(&line, " in %u tiles of %s", pass->tile_count, td_shape_format(&tile).text);
}
