#include "proto/dtype.h"

#include <math.h>
#include <stdint.h>

const struct td_dtype_info td_dtypes[TD_DTYPE_COUNT] = {
    [TD_F32] = {"f32", 4, -INFINITY, INFINITY},  [TD_I32] = {"i32", 4, INT32_MIN, INT32_MAX},
    [TD_I16] = {"i16", 2, INT16_MIN, INT16_MAX}, [TD_U16] = {"u16", 2, 0, UINT16_MAX},
    [TD_I8] = {"i8", 1, INT8_MIN, INT8_MAX},     [TD_U8] = {"u8", 1, 0, UINT8_MAX},
};

bool td_dtype_parse(struct td_text name, enum td_dtype *dtype)
{
    for (int candidate = 0; candidate < TD_DTYPE_COUNT; candidate++) {
        if (td_text_is(name, td_dtypes[candidate].name)) {
            *dtype = candidate;
            return true;
        }
    }
    return false;
}

bool td_dtype_fits(enum td_dtype dtype, double number)
{
    if (dtype == TD_F32)
        return true;
    return number >= td_dtypes[dtype].lowest && number <= td_dtypes[dtype].highest &&
           number == (double)(int32_t)number;
}

double td_dtype_load(enum td_dtype dtype, const void *element)
{
    switch (dtype) {
    case TD_F32:
        return *(const float *)element;
    case TD_I32:
        return *(const int32_t *)element;
    case TD_I16:
        return *(const int16_t *)element;
    case TD_U16:
        return *(const uint16_t *)element;
    case TD_I8:
        return *(const int8_t *)element;
    case TD_U8:
        break;
    }
    return *(const uint8_t *)element;
}

static int32_t nearest_integer(enum td_dtype dtype, double number)
{
    if (isnan(number))
        return 0;
    if (number <= td_dtypes[dtype].lowest)
        return (int32_t)td_dtypes[dtype].lowest;
    if (number >= td_dtypes[dtype].highest)
        return (int32_t)td_dtypes[dtype].highest;
    /* The sum has no fraction bits, so it rounds. rint() would make the client link libm. */
    const double shift = 0x1.8p52;
    return (int32_t)((number + shift) - shift);
}

void td_dtype_store(enum td_dtype dtype, void *element, double number)
{
    if (dtype == TD_F32)
        *(float *)element = (float)number;
    else if (td_dtype_size(dtype) == 4)
        *(int32_t *)element = nearest_integer(dtype, number);
    else if (td_dtype_size(dtype) == 2)
        *(uint16_t *)element = (uint16_t)nearest_integer(dtype, number);
    else
        *(uint8_t *)element = (uint8_t)nearest_integer(dtype, number);
}
