#include "daemon/compiler/functions/take.h"
#include "daemon/exec/evaluate.h"
#include "kernels/reduce/reduce.h"

/* A client can change an index at any moment, so it is read just once. */
static int64_t clamped_index(const struct view *indices, int64_t position, int64_t entries)
{
    const volatile void *element = indices->data + position * view_pitch(indices, 0);
    int64_t index = indices->layout.dtype == TD_U8 ? *(const volatile uint8_t *)element
                                                   : *(const volatile int32_t *)element;
    if (index < 0)
        return 0;
    return index < entries ? index : entries - 1;
}

static void fetch_entries(struct evaluation *evaluation, const struct node *table, struct box entry,
                          const struct view *indices, const struct view *result)
{
    entry.count[TAKE_ENTRY] = 1;
    for (int64_t i = 0; i < indices->layout.shape.size[0]; i++) {
        entry.start[TAKE_ENTRY] = clamped_index(indices, i, table->shape.size[TAKE_ENTRY]);
        struct view row = view_slice(*result, TAKE_ENTRY, i, 1);
        evaluate_into(evaluation, table, &entry, &row);
    }
}

static void look_up(const struct reduce_kernels *kernels, const struct view *table,
                    const struct view *indices, const struct view *result)
{
    const struct td_layout *layout = &table->layout;
    struct take_job job = {
        .to = result->data,
        .indices = indices->data,
        .count = (ptrdiff_t)indices->layout.shape.size[0],
        .table = table->data,
        .entries = (ptrdiff_t)layout->shape.size[TAKE_ENTRY],
        .entry_pitch = view_pitch(table, TAKE_ENTRY),
        .entry_bytes = (ptrdiff_t)layout->shape.size[TAKE_WIDTH] * td_dtype_size(layout->dtype),
        .tables = (ptrdiff_t)layout->shape.size[TAKE_OUTER],
        .table_pitch = view_pitch(table, TAKE_OUTER),
        .to_pitch = view_pitch(result, TAKE_OUTER),
    };
    if (indices->layout.dtype == TD_U8)
        kernels->take_u8(&job);
    else
        kernels->take_i32(&job);
}

void evaluate_take(struct evaluation *evaluation, const struct node *node, const struct box *box,
                   const struct view *result)
{
    const struct node *table = node->inputs[TAKE_TABLE];
    struct box entries = take_entries_box(node, box);
    bool one_by_one = take_fetches_entries(node);
    struct view whole_table = {0};
    if (!one_by_one)
        whole_table = evaluate_fetch(evaluation, table, &entries, 1);

    char *top = evaluation->top;
    int64_t most = take_strip_length(node);
    for (int64_t done = 0; done < box->count[TAKE_ENTRY]; done += most) {
        int64_t count = box->count[TAKE_ENTRY] - done < most ? box->count[TAKE_ENTRY] - done : most;
        struct box strip = {1, {box->start[TAKE_ENTRY] + done}, {count}, {1}};
        struct view indices = evaluate_fetch(evaluation, node->inputs[TAKE_INDICES], &strip, 1);
        struct view rows = view_slice(*result, TAKE_ENTRY, done, count);
        if (one_by_one)
            fetch_entries(evaluation, table, entries, &indices, &rows);
        else
            look_up(evaluation->kernels->reduce, &whole_table, &indices, &rows);
        evaluation->top = top;
    }
}
