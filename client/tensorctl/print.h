/* Arrays as text. */
#pragma once

#include "client/tensorctl/array.h"

/* Prints a row-major array as NumPy's print() does by default, abridged when it is large. */
void print_array(const struct array *array);
