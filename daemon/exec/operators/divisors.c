#include "daemon/exec/operators/divisors.h"

#include <string.h>

/* Neighbouring outputs along one side, whose averages count the same number of elements. */
struct run {
    ptrdiff_t length;
    int32_t count;
};

/* From this output of the box: one window at a border, or all those up to the far border. */
static struct run run_from(const struct window_job *job, int side, ptrdiff_t output, ptrdiff_t most)
{
    const struct window *window = job->node->parameters;
    const struct window_extent *extent = &window->extents[side];
    int axis = window->height_axis + side;
    int64_t lowest = window->count_pad ? -extent->before : 0;
    int64_t limit =
        job->node->inputs[0]->shape.size[axis] + (window->count_pad ? extent->after : 0);
    int64_t first = (job->box->start[axis] + output) * extent->stride - extent->before;
    int64_t end = first + extent->size;
    if (first < lowest || end > limit) {
        int64_t count = (end < limit ? end : limit) - (first > lowest ? first : lowest);
        return (struct run){1, (int32_t)count};
    }
    uint32_t length = (uint32_t)(limit - end) / (uint32_t)extent->stride + 1;
    return (struct run){length < (size_t)most ? (ptrdiff_t)length : most, extent->size};
}

/* Each copy doubles what is there. */
static void fill_floats(float *to, float value, ptrdiff_t count)
{
    to[0] = value;
    for (ptrdiff_t done = 1; done < count; done *= 2)
        memcpy(to + done, to, (size_t)lesser(done, count - done) * sizeof *to);
}

struct divisors divisors_of_columns(const struct window_job *job, const struct window_block *block)
{
    struct run run = run_from(job, 1, 0, block->x.outputs);
    if (run.length == block->x.outputs)
        return (struct divisors){.factor = run.count};
    size_t row_bytes = (size_t)(block->x.outputs * block->channels) * sizeof(float);
    float *row = workspace_take(job->evaluation, row_bytes + WINDOW_SLACK_BYTES);
    for (ptrdiff_t x = 0; x < block->x.outputs; x += run.length) {
        run = run_from(job, 1, x, block->x.outputs - x);
        fill_floats(row + x * block->channels, (float)run.count, run.length * block->channels);
    }
    return (struct divisors){.factor = 1, .row = row};
}

void divisors_apply(const struct window_job *job, const struct divisors *columns,
                    struct window_band band, enum td_dtype dtype, ptrdiff_t first_row)
{
    for (ptrdiff_t y = 0; y < band.row_count;) {
        struct run run = run_from(job, 0, first_row + y, band.row_count - y);
        job->evaluation->kernels->window->divide(&(struct division){
            .band = {rows_skip(band.to, y), rows_skip(band.from, y), run.length, band.width},
            .dtype = dtype,
            .factor = run.count * columns->factor,
            .divisors = columns->row,
            .streams = band.from.data != band.to.data && window_streams(job, &band),
        });
        y += run.length;
    }
}
