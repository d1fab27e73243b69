/*
 * libjpeg only warns of corrupt data, and goes on to make up pixels. Here a warning is an error,
 * unless it is one that sound files from real cameras cause.
 */
#include "client/tensorctl/jpeg.h"

#include "client/tensorctl/report.h"

#include <jerror.h>
#include <jpeglib.h>
#include <string.h>

enum {
    EXIF_MARKER = JPEG_APP0 + 1,
    /* Webcams pad a scan to a whole word. More is data that damage made the decoder miss. */
    MAX_PADDING_BYTES = 8,
    INKS = 4,
};

struct error_handler {
    struct jpeg_error_mgr manager;
    const char *path;
};

static noreturn void fail_with(j_common_ptr decoder, const char *verdict)
{
    const struct error_handler *handler = (const struct error_handler *)decoder->err;
    char cause[JMSG_LENGTH_MAX];
    decoder->err->format_message(decoder, cause);
    fail(EXIT_FILE, "%s %s: %s", handler->path, verdict, cause);
}

static void on_error(j_common_ptr decoder)
{
    fail_with(decoder, "cannot be decoded");
}

static void on_message(j_common_ptr decoder, int level)
{
    bool is_warning = level < 0;
    if (!is_warning)
        return;
    switch (decoder->err->msg_code) {
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
        /* These are about header fields that decoding does not use. */
        return;
    case JWRN_EXTRANEOUS_DATA:
        if (((j_decompress_ptr)decoder)->input_scan_number == 0 ||
            decoder->err->msg_parm.i[0] <= MAX_PADDING_BYTES)
            return;
        break;
    case JWRN_JPEG_EOF:
        fail_with(decoder, "is cut short");
    default:
        break;
    }
    fail_with(decoder, "is damaged");
}

static void copy_exif(jpeg_saved_marker_ptr marker, struct exif_block *exif)
{
    static const char signature[6] = "Exif";
    exif->size = 0;
    for (; marker && exif->size == 0; marker = marker->next) {
        if (marker->data_length >= sizeof signature &&
            memcmp(marker->data, signature, sizeof signature) == 0) {
            exif->size = marker->data_length - sizeof signature;
            memcpy(exif->bytes, marker->data + sizeof signature, exif->size);
        }
    }
}

/* A JPEG holds its inks inverted: 255 is none. */
static void inks_to_rgb(const uint8_t *inks, uint8_t *rgb, size_t width)
{
    for (size_t x = 0; x < width; x++, inks += INKS) {
        for (int channel = 0; channel < 3; channel++)
            *rgb++ = (uint8_t)((inks[channel] * inks[INKS - 1] + 127) / 255);
    }
}

static void read_rows(j_decompress_ptr decoder, uint8_t *row, size_t row_bytes)
{
    JSAMPARRAY inks = NULL;
    if (decoder->out_color_space == JCS_CMYK)
        inks = decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE,
                                          decoder->output_width * INKS, 1);
    for (; decoder->output_scanline < decoder->output_height; row += row_bytes) {
        jpeg_read_scanlines(decoder, inks ? inks : &row, 1);
        if (inks)
            inks_to_rgb(*inks, row, decoder->output_width);
    }
}

struct array decode_jpeg(tensord *td, const uint8_t *bytes, size_t size, const char *path,
                         struct exif_block *exif)
{
    struct error_handler handler = {.path = path};
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&handler.manager)};
    handler.manager.error_exit = on_error;
    handler.manager.emit_message = on_message;
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, bytes, size);
    jpeg_save_markers(&decoder, EXIF_MARKER, sizeof exif->bytes);
    jpeg_read_header(&decoder, TRUE);
    copy_exif(decoder.marker_list, exif);
    if (decoder.out_color_space == JCS_UNKNOWN)
        fail(EXIT_FILE, "%s has %d channels, and is not grey, colour or CMYK", path,
             decoder.num_components);

    int channels = decoder.out_color_space == JCS_GRAYSCALE ? 1 : 3;
    struct td_shape shape = {channels == 1 ? 2 : 3,
                             {decoder.image_height, decoder.image_width, channels}};
    struct array image = array_new(td, TD_U8, &shape, path);
    jpeg_start_decompress(&decoder);
    read_rows(&decoder, image.data, (size_t)decoder.image_width * (size_t)channels);
    jpeg_finish_decompress(&decoder);
    jpeg_destroy_decompress(&decoder);
    return image;
}
