/* PNG and JPEG files. An image is [H, W] if it is grey, else [H, W, C] in RGB(A) order. */
#pragma once

#include "client/tensorctl/array.h"

#include <stdio.h>

/* u8, or u16 from a 16-bit PNG. A JPEG is turned as its Exif orientation says. */
struct array image_read(tensord *td, FILE *file, const char *path);

/* Fails, saying what to change, unless a PNG can hold the output `name`. */
void image_check_writable(const struct td_layout *layout, const char *name);
void image_write_png(FILE *file, const struct array *array);
