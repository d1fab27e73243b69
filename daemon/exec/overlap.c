/*
 * Two strided tensors share a byte if a sum of their strides, each taken a bounded number of times,
 * can equal the distance between them. That is NP-hard in general. But arrays are cut from larger
 * ones, where each stride outreaches all smaller ones together, so a search from the largest stride
 * down has next to no choices. A budget bounds the rest, and running out of it counts as sharing.
 */
#include "daemon/exec/overlap.h"

#include <stdlib.h>

enum {
    MOST_TERMS = 2 * TD_MAX_RANK,
    /* Steps of search for a whole request. */
    BUDGET = 100 * 1000,
};

/* `pitch` bytes, from 0 to `most` times. */
struct term {
    int64_t pitch;
    int64_t most;
};

struct equation {
    /* The largest pitch first, and no two equal. */
    struct term terms[MOST_TERMS];
    int count;
    /* By term, over it and all later ones: the largest sum, and the divisor of every sum. */
    int64_t reach[MOST_TERMS + 1];
    int64_t divisor[MOST_TERMS + 1];
};

static void add_term(struct equation *equation, int64_t pitch, int64_t most)
{
    if (pitch == 0 || most == 0)
        return;
    int place = 0;
    while (place < equation->count && equation->terms[place].pitch > pitch)
        place++;
    struct term *term = &equation->terms[place];
    if (place < equation->count && term->pitch == pitch) {
        term->most += most;
        return;
    }
    memmove(term + 1, term, (size_t)(equation->count++ - place) * sizeof *term);
    *term = (struct term){pitch, most};
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

static bool search(const struct equation *equation, int first, int64_t sum, int64_t slack,
                   int *budget)
{
    if (sum < 0 || sum > equation->reach[first] + slack)
        return false;
    if (first == equation->count)
        return true;
    if (sum % equation->divisor[first] > slack)
        return false;

    const struct term *term = &equation->terms[first];
    int64_t times = sum / term->pitch < term->most ? sum / term->pitch : term->most;
    for (; times >= 0 && sum - times * term->pitch <= equation->reach[first + 1] + slack; times--) {
        if (--*budget < 0 || search(equation, first + 1, sum - times * term->pitch, slack, budget))
            return true;
    }
    return false;
}

/* Whether the terms can add up to something from `sum - slack` to `sum`. */
static bool is_solvable(struct equation *equation, int64_t sum, int64_t slack, int *budget)
{
    for (int i = equation->count - 1; i >= 0; i--) {
        const struct term *term = &equation->terms[i];
        equation->reach[i] = equation->reach[i + 1] + term->pitch * term->most;
        equation->divisor[i] = greatest_common_divisor(term->pitch, equation->divisor[i + 1]);
    }
    return search(equation, 0, sum, slack, budget);
}

static int64_t pitch_of(const struct td_layout *layout, int axis)
{
    return layout->shape.size[axis] > 1 ? llabs(layout->stride[axis]) * td_dtype_size(layout->dtype)
                                        : 0;
}

static bool is_in_shared_memory(const struct argument *argument)
{
    return argument->kind == ARGUMENT_SHARED && argument->data &&
           td_shape_elements(&argument->layout.shape) > 0;
}

static bool in_same_memory(const struct argument *a, const struct argument *b)
{
    return is_in_shared_memory(a) && a->memory.inode == b->memory.inode &&
           a->memory.device == b->memory.device;
}

/* Counts up from a's first byte and down from b's last. */
static bool may_share(const struct argument *a, const struct argument *b, int *budget)
{
    struct td_span a_span;
    struct td_span b_span;
    td_layout_span(&a->layout, &a_span);
    td_layout_span(&b->layout, &b_span);
    if (a->offset + a_span.end <= b->offset + b_span.first ||
        b->offset + b_span.end <= a->offset + a_span.first)
        return false;

    struct equation equation = {0};
    for (int axis = 0; axis < a->layout.shape.rank; axis++)
        add_term(&equation, pitch_of(&a->layout, axis), a->layout.shape.size[axis] - 1);
    for (int axis = 0; axis < b->layout.shape.rank; axis++)
        add_term(&equation, pitch_of(&b->layout, axis), b->layout.shape.size[axis] - 1);
    int64_t distance = b->offset + b_span.end - 1 - (a->offset + a_span.first);
    int64_t slack = td_dtype_size(a->layout.dtype) + td_dtype_size(b->layout.dtype) - 2;
    return is_solvable(&equation, distance, slack, budget);
}

/* Two elements meet if they differ forwards along some first axis, and anyhow along later ones. */
static bool may_share_with_itself(const struct td_layout *layout, int *budget)
{
    if (td_layout_is_dense(layout))
        return false;
    for (int first = 0; first < layout->shape.rank; first++) {
        if (layout->shape.size[first] == 1)
            continue;
        struct equation equation = {0};
        int64_t sum = -pitch_of(layout, first);
        add_term(&equation, pitch_of(layout, first), layout->shape.size[first] - 2);
        for (int axis = first + 1; axis < layout->shape.rank; axis++) {
            add_term(&equation, pitch_of(layout, axis), 2 * (layout->shape.size[axis] - 1));
            sum += pitch_of(layout, axis) * (layout->shape.size[axis] - 1);
        }
        if (is_solvable(&equation, sum, 0, budget))
            return true;
    }
    return false;
}

static bool coincide(const struct argument *a, const struct argument *b)
{
    struct placement a_placement = placement_of_layout(0, &a->layout);
    struct placement b_placement = placement_of_layout(0, &b->layout);
    return a->offset == b->offset && td_shape_equal(&a->layout.shape, &b->layout.shape) &&
           td_dtype_size(a->layout.dtype) == td_dtype_size(b->layout.dtype) &&
           memcmp(a_placement.stride, b_placement.stride, sizeof a_placement.stride) == 0;
}

static bool refuse(const struct argument *a, const struct argument *b, int budget,
                   struct td_error *error)
{
    const char *verb = budget < 0 ? "has strides too tangled to rule out sharing" : "shares";
    if (a == b) {
        return td_fail(error, TD_OVERLAP, "output '%.*s' %s bytes with itself",
                       td_text_width(a->name), a->name.bytes, verb);
    }
    return td_fail(error, TD_OVERLAP, "output '%.*s' %s bytes with output '%.*s'",
                   td_text_width(a->name), a->name.bytes, verb, td_text_width(b->name),
                   b->name.bytes);
}

bool overlap_check(const struct request *request, struct aliasing *aliasing, struct td_error *error)
{
    int output_budget = BUDGET;
    int input_budget = BUDGET;
    /* A request that names no output still has one: the last value, inline. */
    aliasing->shares[0] = 0;
    for (int k = 0; k < request->output_count; k++) {
        const struct argument *output = &request->outputs[k];
        aliasing->shares[k] = 0;
        aliasing->coincides[k] = 0;
        if (!is_in_shared_memory(output))
            continue;

        if (may_share_with_itself(&output->layout, &output_budget))
            return refuse(output, output, output_budget, error);
        for (const struct argument *other = request->outputs; other < output; other++) {
            if (in_same_memory(other, output) && may_share(output, other, &output_budget))
                return refuse(output, other, output_budget, error);
        }
        for (int i = 0; i < request->input_count; i++) {
            const struct argument *input = &request->inputs[i];
            if (!in_same_memory(input, output))
                continue;
            if (coincide(input, output))
                aliasing->coincides[k] |= UINT64_C(1) << i;
            else if (may_share(input, output, &input_budget))
                aliasing->shares[k] |= UINT64_C(1) << i;
        }
        aliasing->shares[k] |= aliasing->coincides[k];
    }
    return true;
}
