/* Element types and their names on the wire. */
#pragma once

#include "proto/text.h"

enum td_dtype {
    TD_F32,
    TD_I32,
    TD_I16,
    TD_U16,
    TD_I8,
    TD_U8,
};

enum {
    TD_DTYPE_COUNT = TD_U8 + 1,
};

struct td_dtype_info {
    const char *name;
    int size;
    double lowest;
    double highest;
};

extern const struct td_dtype_info td_dtypes[TD_DTYPE_COUNT];

static inline int td_dtype_size(enum td_dtype dtype)
{
    return td_dtypes[dtype].size;
}

static inline const char *td_dtype_name(enum td_dtype dtype)
{
    return td_dtypes[dtype].name;
}

bool td_dtype_parse(struct td_text name, enum td_dtype *dtype);

/* Whether `number` is a value of an integer dtype. Every number fits f32, which rounds it. */
bool td_dtype_fits(enum td_dtype dtype, double number);

double td_dtype_load(enum td_dtype dtype, const void *element);

/* Stores as a cast does: integers round half to even, saturate, and take NaN as 0. */
void td_dtype_store(enum td_dtype dtype, void *element, double number);
