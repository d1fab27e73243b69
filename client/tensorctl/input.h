/* The VALUE of a NAME=VALUE argument. */
#pragma once

#include "client/tensorctl/array.h"

/* What becomes of an input that is only a dtype and a shape, such as f32:3x224x224. */
enum placeholder {
    PLACEHOLDER_REFUSED,
    PLACEHOLDER_EMPTY,
    PLACEHOLDER_RANDOM,
};

/* May cut `value` into pieces. */
struct array input_load(tensord *td, const char *name, char *value, enum placeholder placeholder);
