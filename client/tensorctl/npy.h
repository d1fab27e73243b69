/* NumPy's .npy files, versions 1 to 3. */
#pragma once

#include "client/tensorctl/array.h"

#include <stdio.h>

/* Wider types are narrowed to f32 or i32, and bool becomes u8. */
struct array npy_read(tensord *td, FILE *file, const char *path);

void npy_write(FILE *file, const struct array *array);
