/* JPEG decoding. */
#pragma once

#include "client/tensorctl/array.h"

/* The TIFF structure in a file's Exif segment. Its size is 0 if there is none. */
struct exif_block {
    uint8_t bytes[UINT16_MAX];
    size_t size;
};

/* Grey or RGB, as stored: not yet turned upright. Fails if the file shows damage. */
struct array decode_jpeg(tensord *td, const uint8_t *bytes, size_t size, const char *path,
                         struct exif_block *exif);
