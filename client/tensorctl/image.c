#include "client/tensorctl/image.h"

#include "client/tensorctl/file.h"
#include "client/tensorctl/jpeg.h"
#include "client/tensorctl/report.h"

#include <stb_image.h>
#include <stb_image_write.h>
#include <stdlib.h>

enum {
    MAX_FILE_BYTES = 512 * 1024 * 1024,
    /* stb counts the bytes of a PNG in an int, with room to spare for compression. */
    MAX_PNG_OUTPUT_BYTES = 512 * 1024 * 1024,
    PNG_SIGNATURE_BYTES = 8,
    /* A chunk's length, type and checksum. */
    PNG_CHUNK_OVERHEAD = 12,
    EXIF_ENTRY_BYTES = 12,
    EXIF_ORIENTATION_TAG = 0x112,
    UPRIGHT = 1,
};

struct bytes {
    const uint8_t *start;
    size_t size;
    bool is_little_endian;
};

/* 0 past the end. */
static uint32_t number_at(struct bytes bytes, uint64_t offset, int width)
{
    uint32_t number = 0;
    for (int i = 0; i < width && offset + (uint64_t)width <= bytes.size; i++) {
        int place = bytes.is_little_endian ? width - 1 - i : i;
        number = number << 8 | bytes.start[offset + (uint64_t)place];
    }
    return number;
}

static uint32_t exif_orientation(struct bytes tiff)
{
    tiff.is_little_endian = number_at(tiff, 0, 1) == 'I';
    uint64_t directory = number_at(tiff, 4, 4);
    for (uint64_t i = 0; i < number_at(tiff, directory, 2); i++) {
        uint64_t entry = directory + 2 + i * EXIF_ENTRY_BYTES;
        if (number_at(tiff, entry, 2) == EXIF_ORIENTATION_TAG)
            return number_at(tiff, entry + 8, 2);
    }
    return UPRIGHT;
}

static uint32_t png_checksum(const uint8_t *bytes, size_t size)
{
    static uint32_t table[256];
    for (uint32_t byte = 0; !table[255]; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320 : 0);
        table[byte] = remainder;
    }
    uint32_t checksum = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        checksum = checksum >> 8 ^ table[(checksum ^ bytes[i]) & 0xff];
    return ~checksum;
}

/* Also checks the checksums: stb ignores them, and would decode damage into wrong pixels. */
static uint32_t png_orientation(struct bytes png, const char *path)
{
    uint32_t orientation = UPRIGHT;
    for (size_t offset = PNG_SIGNATURE_BYTES;;) {
        size_t length = number_at(png, offset, 4);
        if ((uint64_t)offset + length + PNG_CHUNK_OVERHEAD > png.size)
            fail(EXIT_FILE, "%s is cut short", path);
        const uint8_t *type = png.start + offset + 4;
        if (png_checksum(type, length + 4) != number_at(png, offset + 8 + length, 4))
            fail(EXIT_FILE, "%s is damaged: the chunk at byte %zu fails its checksum", path,
                 offset);
        if (memcmp(type, "eXIf", 4) == 0)
            orientation = exif_orientation((struct bytes){type + 4, length, false});
        if (memcmp(type, "IEND", 4) == 0)
            return orientation;
        offset += length + PNG_CHUNK_OVERHEAD;
    }
}

static void write_to_file(void *file, void *bytes, int size)
{
    fwrite(bytes, 1, (size_t)size, file);
}

static void reverse_axis(struct array *image, int axis)
{
    struct td_layout *layout = &image->layout;
    int64_t last = (layout->shape.size[axis] - 1) * layout->stride[axis];
    image->data = (char *)image->data + last * td_dtype_size(layout->dtype);
    layout->stride[axis] = -layout->stride[axis];
}

/* Exif's eight orientations are all views of the stored pixels. */
static void turn_upright(struct array *image, uint32_t orientation)
{
    if (orientation >= 5 && orientation <= 8) {
        struct td_layout stored = image->layout;
        for (int axis = 0; axis < 2; axis++) {
            image->layout.shape.size[axis] = stored.shape.size[1 - axis];
            image->layout.stride[axis] = stored.stride[1 - axis];
        }
    }
    if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8)
        reverse_axis(image, 0);
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7)
        reverse_axis(image, 1);
}

static struct array decode_png(tensord *td, struct bytes file, const char *path)
{
    int size = (int)file.size;
    int width;
    int height;
    int channels;
    bool is_deep = stbi_is_16_bit_from_memory(file.start, size);
    void *pixels;
    if (is_deep)
        pixels = stbi_load_16_from_memory(file.start, size, &width, &height, &channels, 0);
    else
        pixels = stbi_load_from_memory(file.start, size, &width, &height, &channels, 0);
    if (!pixels)
        fail(EXIT_FILE, "cannot decode %s: %s", path, stbi_failure_reason());

    struct td_shape shape = {channels == 1 ? 2 : 3, {height, width, channels}};
    struct array image = array_new(td, is_deep ? TD_U16 : TD_U8, &shape, path);
    memcpy(image.data, pixels, (size_t)td_layout_bytes(&image.layout));
    stbi_image_free(pixels);
    return image;
}

static struct array read_png(tensord *td, struct bytes png, const char *path)
{
    uint32_t orientation = png_orientation(png, path);
    struct array image = decode_png(td, png, path);
    turn_upright(&image, orientation);
    return image;
}

static struct array read_jpeg(tensord *td, struct bytes jpeg, const char *path)
{
    struct exif_block exif;
    struct array image = decode_jpeg(td, jpeg.start, jpeg.size, path, &exif);
    turn_upright(&image, exif_orientation((struct bytes){exif.bytes, exif.size, false}));
    return image;
}

struct array image_read(tensord *td, FILE *file, const char *path)
{
    struct bytes bytes = {0};
    char *contents = input_file_read_all(file, path, MAX_FILE_BYTES, &bytes.size);
    bytes.start = (const uint8_t *)contents;
    struct array image;
    if (strncmp(contents, "\x89PNG\r\n\x1a\n", PNG_SIGNATURE_BYTES) == 0)
        image = read_png(td, bytes, path);
    else if (strncmp(contents, "\xff\xd8\xff", 3) == 0)
        image = read_jpeg(td, bytes, path);
    else
        fail(EXIT_FILE, "%s is not a .npy, PNG or JPEG file; for raw data, write %s:DTYPE:SHAPE",
             path, path);
    free(contents);
    return image;
}

static int channel_count(const struct td_shape *shape)
{
    return shape->rank == 3 ? (int)shape->size[2] : 1;
}

void image_check_writable(const struct td_layout *layout, const char *name)
{
    const struct td_shape *shape = &layout->shape;
    if (layout->dtype != TD_U8)
        fail(EXIT_USAGE, "%s is %s, and a PNG holds u8: scale it to 0..255 and cast it with u8()",
             name, td_dtype_name(layout->dtype));
    if (shape->rank < 2 || shape->rank > 3 || channel_count(shape) > 4 ||
        td_shape_elements(shape) == 0)
        fail(EXIT_USAGE, "%s is %s, and a PNG holds [H, W] or [H, W, C] with 1 to 4 channels", name,
             td_shape_format(shape).text);
    if (td_layout_bytes(layout) > MAX_PNG_OUTPUT_BYTES)
        fail(EXIT_USAGE, "%s is too large for a PNG: write it as .npy", name);
}

void image_write_png(FILE *file, const struct array *array)
{
    const struct td_shape *shape = &array->layout.shape;
    if (!stbi_write_png_to_func(write_to_file, file, (int)shape->size[1], (int)shape->size[0],
                                channel_count(shape), array->data, 0))
        fail(EXIT_FAILED, "out of memory");
}
