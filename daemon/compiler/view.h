/* Slices, transposes, new axes and repeats: nodes that only renumber their input's elements. */
#pragma once

#include "daemon/compiler/build.h"

enum {
    /* A result axis along which the input does not change. */
    VIEW_NO_SOURCE = -1,
};

/* The parameters of a NODE_VIEW, whose input is never another view. Unused entries are zero. */
struct view_map {
    /* By axis of the result: the input's axis that it moves along, and how far at each step. */
    int64_t source[TD_MAX_RANK];
    int64_t step[TD_MAX_RANK];
    /* By axis of the input: where the result's first element is. */
    int64_t start[TD_MAX_RANK];
};

struct view_map view_map_identity(int rank);

/* Fills in the result's strides from the input's, and returns the offset. All count elements. */
int64_t view_map_strides(const struct view_map *map, int rank, const int64_t *input_stride,
                         int64_t *stride);

/* The input's box that a box of the view shows. It runs forwards where the view is reversed. */
struct box view_input_box(const struct node *view, const struct box *box);

/* Whether the box shows some element of the input more than once. */
bool view_repeats(const struct node *view, const struct box *box);

/* May return x itself. */
struct node *build_view(struct compiler *compiler, struct node *x, const struct view_map *map,
                        const struct td_shape *shape);

/* A node that equals x and is not x, so that it can be stored somewhere else. */
struct node *build_copy(struct compiler *compiler, struct node *x);

/* x has one element. */
struct node *build_repeated(struct compiler *compiler, struct node *x,
                            const struct td_shape *shape);
