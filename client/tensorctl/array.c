#include "client/tensorctl/array.h"

#include "client/tensorctl/report.h"

#include <float.h>
#include <stdlib.h>

struct array array_new(tensord *td, enum td_dtype dtype, const struct td_shape *shape,
                       const char *origin)
{
    if (!td_shape_is_valid(shape))
        fail(EXIT_FILE, "%s: the shape %s has more than %d elements", origin,
             td_shape_format(shape).text, TD_MAX_ELEMENTS);
    struct array array = {.layout = td_layout_dense(dtype, shape)};
    tensord_tensor tensor = array_describe(&array, origin);
    if (td)
        array.data = shared_memory(td, tensord_bytes(&tensor));
    return array;
}

tensord_tensor array_describe(const struct array *array, const char *name)
{
    const struct td_layout *layout = &array->layout;
    tensord_dtype dtype = array->is_bare ? TENSORD_DTYPE_BARE : (tensord_dtype)layout->dtype;
    return tensord_strided(
        tensord_describe(name, dtype, array->data, layout->shape.rank, layout->shape.size),
        layout->stride);
}

static char *element_at(const struct array *array, int64_t index)
{
    return (char *)array->data + index * td_dtype_size(array->layout.dtype);
}

double array_element(const struct array *array, int64_t index)
{
    return td_dtype_load(array->layout.dtype, element_at(array, index));
}

void array_randomise(const struct array *array, uint64_t seed)
{
    enum td_dtype dtype = array->layout.dtype;
    int64_t count = td_shape_elements(&array->layout.shape);
    for (int64_t i = 0; i < count; i++) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        uint32_t bits = (uint32_t)(seed >> 32);
        if (dtype == TD_F32)
            td_dtype_store(dtype, element_at(array, i), (bits + 1.0) * 0x1p-32);
        else
            memcpy(element_at(array, i), &bits, (size_t)td_dtype_size(dtype));
    }
}

int float_digits(float value)
{
    for (int digits = 1; digits < FLT_DECIMAL_DIG; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*e", digits - 1, value);
        if (strtof(text, NULL) == value)
            return digits;
    }
    return FLT_DECIMAL_DIG;
}

double float_as_written(float value)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", float_digits(value) - 1, value);
    return strtod(text, NULL);
}
