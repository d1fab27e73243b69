#include "daemon/compiler/functions/take.h"

#include "daemon/compiler/bare.h"
#include "daemon/compiler/builders.h"
#include "daemon/compiler/estimate.h"
#include "daemon/compiler/functions/sizes.h"
#include "daemon/compiler/reshape.h"
#include "daemon/compiler/view.h"

enum {
    /* From here on, copying an entry takes longer than asking for it. */
    LONG_ENTRY_BYTES = 2048,
    /* A larger table is not brought into the workspace. */
    MOST_FETCHED_BYTES = 64 * 1024,
    /* Asking for one computed entry takes longer than computing and storing this much. */
    BYTES_FOR_FETCH = 128,
    /* And for a scattered one, longer than packing this many. */
    ENTRIES_FOR_SCATTERED_FETCH = 4,
    STRIP_BYTES = 32 * 1024,
    TABLE_SETUP_WORK = 2000,
    ARGUMENT_AXIS = 2,
};

static int64_t entry_bytes(const struct node *table)
{
    return table->shape.size[TAKE_WIDTH] * td_dtype_size(table->dtype);
}

/* For one place along the outer axis. */
static int64_t table_bytes(const struct node *table)
{
    return table->shape.size[TAKE_ENTRY] * entry_bytes(table);
}

static bool is_read_in_place(const struct node *table)
{
    return table->resident &&
           (table->shape.size[TAKE_WIDTH] == 1 || table->placement.stride[TAKE_WIDTH] == 1);
}

bool take_fetches_entries(const struct node *node)
{
    const struct node *table = node->inputs[TAKE_TABLE];
    if (is_read_in_place(table))
        return false;
    return entry_bytes(table) >= LONG_ENTRY_BYTES || table_bytes(table) > MOST_FETCHED_BYTES;
}

struct box take_entries_box(const struct node *node, const struct box *box)
{
    struct box entries = *box;
    entries.start[TAKE_ENTRY] = 0;
    entries.count[TAKE_ENTRY] = node->inputs[TAKE_TABLE]->shape.size[TAKE_ENTRY];
    return entries;
}

int64_t take_strip_length(const struct node *node)
{
    const struct node *indices = node->inputs[TAKE_INDICES];
    if (indices->resident && indices->placement.stride[0] == 1)
        return indices->shape.size[0];
    return STRIP_BYTES / td_dtype_size(indices->dtype);
}

static void estimate_take(struct estimate *estimate, const struct node *node, const struct box *box)
{
    const struct node *table = node->inputs[TAKE_TABLE];
    struct box entries = take_entries_box(node, box);
    if (!take_fetches_entries(node) && !is_read_in_place(table))
        estimate_fetch(estimate, table, &entries, 1, 1);

    double count = (double)box->count[TAKE_ENTRY];
    struct box strip = box_whole(&node->inputs[TAKE_INDICES]->shape);
    strip.count[0] = smaller(box->count[TAKE_ENTRY], take_strip_length(node));
    estimate_fetch(estimate, node->inputs[TAKE_INDICES], &strip, 1, count / (double)strip.count[0]);

    if (take_fetches_entries(node)) {
        entries.count[TAKE_ENTRY] = 1;
        estimate_into(estimate, table, &entries, count);
        estimate_work(estimate, count * 50 * ESTIMATE_SCALAR);
        return;
    }
    double vectors = (double)(box->count[TAKE_WIDTH] * td_dtype_size(table->dtype)) / 16;
    double per_index =
        (ESTIMATE_SCALAR + vectors) * (table_bytes(table) > MOST_FETCHED_BYTES ? 8 : 1);
    double per_table = count * per_index + 4 * ESTIMATE_SCALAR;
    estimate_work(estimate, TABLE_SETUP_WORK + (double)box->count[TAKE_OUTER] * per_table);
}

static const struct operator_type take_type = {
    .kind = NODE_TAKE,
    .name = "take",
    .estimate = estimate_take,
};

static bool is_computed(const struct node *x)
{
    while (!x->stored && node_only_rearranges(x))
        x = x->inputs[0];
    return !x->stored && x->type->kind != NODE_INPUT && x->type->kind != NODE_CONSTANT;
}

/* Whether an entry of a table of any rank is read from many places, a little from each. */
static bool has_scattered_entries(const struct node *table, int entry_axis)
{
    int64_t stride[TD_MAX_RANK];
    find_strides(table, stride);
    int64_t run = 1;
    for (int axis = table->shape.rank - 1; axis > entry_axis; axis--) {
        if (table->shape.size[axis] > 1 && stride[axis] != run)
            return run * td_dtype_size(table->dtype) < BYTES_FOR_FETCH;
        run *= table->shape.size[axis];
    }
    return false;
}

/*
 * The table with three axes. It is stored if `count` indices would fetch more entries, one by one,
 * than the whole of it is worth.
 */
static struct node *build_table(struct compiler *compiler, struct node *given, int axis,
                                int64_t count)
{
    int64_t entries = given->shape.size[axis];
    struct td_shape shape = {3,
                             {product_between(given->shape.size, 0, axis), entries,
                              product_between(given->shape.size, axis + 1, given->shape.rank)}};
    struct node *table = build_reshape(compiler, given, &shape);
    if (table_bytes(table) <= MOST_FETCHED_BYTES)
        return table;
    if (is_computed(table)) {
        table->stored |= table_bytes(table) <= count * BYTES_FOR_FETCH;
    } else if (has_scattered_entries(given, axis) &&
               entries <= count * ENTRIES_FOR_SCATTERED_FETCH) {
        table = build_copy(compiler, table);
        table->stored = true;
    }
    return table;
}

/* Asking whether each fits i32, and not what it is, leaves the plan good for other indices. */
static void require_integers(struct compiler *compiler, const struct value *indices)
{
    int64_t count = td_shape_elements(value_shape(indices));
    for (int64_t i = 0; i < count; i++) {
        struct value index = bare_element(compiler, indices, i);
        if (!bare_fits(compiler, index.bare, TD_I32))
            value_integer(compiler, &index, "take: i");
    }
}

static struct node *read_indices(struct call *call)
{
    const struct value *value = &call->arguments[TAKE_INDICES];
    if (value->kind == VALUE_BARE)
        require_integers(call->compiler, value);
    struct node *indices = value_tensor(call->compiler, value, TD_I32);
    if (indices->dtype == TD_F32)
        argument_fail(call, TAKE_INDICES, TD_BAD_TYPE,
                      "must be integers, not f32; cast with i32()");
    return indices;
}

/* The table's, with that of the indices in place of one axis. */
static struct td_shape result_shape(const struct td_shape *table, const struct td_shape *indices,
                                    int axis)
{
    struct td_shape shape = *table;
    shape.rank = axis;
    for (int i = 0; i < indices->rank; i++)
        shape.size[shape.rank++] = indices->size[i];
    for (int i = axis + 1; i < table->rank; i++)
        shape.size[shape.rank++] = table->size[i];
    return shape;
}

struct value function_take(struct call *call)
{
    struct compiler *compiler = call->compiler;
    struct node *table = argument_tensor(call, TAKE_TABLE);
    struct node *indices = read_indices(call);
    if (table->shape.rank == 0)
        argument_fail(call, TAKE_TABLE, TD_BAD_SHAPE, "must have an axis to take from");
    int rank = indices->shape.rank + table->shape.rank - 1;
    if (rank > TD_MAX_RANK) {
        argument_fail(call, TAKE_INDICES, TD_BAD_SHAPE, "gives a result of rank %d; the most is %d",
                      rank, TD_MAX_RANK);
    }

    bool has_axis = call->arguments[ARGUMENT_AXIS].kind != VALUE_ABSENT;
    int64_t given_axis = has_axis ? argument_integer(call, ARGUMENT_AXIS) : 0;
    int axis = argument_axis(call, ARGUMENT_AXIS, given_axis, table->shape.rank);
    struct td_shape shape = result_shape(&table->shape, &indices->shape, axis);
    int64_t count = td_shape_elements(&indices->shape);
    int64_t entries = table->shape.size[axis];
    if (count == 0 || product_between(table->shape.size, 0, axis) == 0 ||
        product_between(table->shape.size, axis + 1, table->shape.rank) == 0)
        return value_of_tensor(build_filled(compiler, table->dtype, &shape, 0));
    if (entries == 0) {
        argument_fail(call, TAKE_TABLE, TD_BAD_SHAPE, "has no entry to take: its shape is %s",
                      td_shape_format(&table->shape).text);
    }

    /* A cast saturates, so it changes no index that is within the table. */
    bool bytes_suffice = indices->dtype == TD_U8 || entries <= UINT8_MAX + 1;
    indices = build_cast(compiler, indices, bytes_suffice ? TD_U8 : TD_I32);
    struct node *inputs[] = {
        [TAKE_TABLE] = build_table(compiler, table, axis, count),
        [TAKE_INDICES] = build_reshape(compiler, indices, &(struct td_shape){1, {count}}),
    };
    struct node take = {
        .type = &take_type,
        .dtype = table->dtype,
        .shape = inputs[TAKE_TABLE]->shape,
        .input_count = 2,
        .inputs = inputs,
        .packed_axes = 2,
    };
    take.shape.size[TAKE_ENTRY] = count;
    return value_of_tensor(build_reshape(compiler, build_node(compiler, &take), &shape));
}
