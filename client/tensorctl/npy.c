#include "client/tensorctl/npy.h"

#include "client/tensorctl/file.h"
#include "client/tensorctl/report.h"

#include <byteswap.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are stored as they are read");

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    MAX_HEADER_BYTES = 1024 * 1024,
    HEADER_ALIGNMENT = 64,
    CHUNK_BYTES = 64 * 1024,
};

struct file_type {
    const char *name;
    int size;
    enum td_dtype dtype;
};

/* The first entries are the daemon's own dtypes, in their order. */
static const struct file_type file_types[] = {
    {"f4", 4, TD_F32}, {"i4", 4, TD_I32}, {"i2", 2, TD_I16}, {"u2", 2, TD_U16},
    {"i1", 1, TD_I8},  {"u1", 1, TD_U8},  {"b1", 1, TD_U8},  {"f2", 2, TD_F32},
    {"f8", 8, TD_F32}, {"u4", 4, TD_I32}, {"i8", 8, TD_I32}, {"u8", 8, TD_I32},
};

struct header {
    const struct file_type *type;
    bool is_big_endian;
    bool is_fortran;
    struct td_shape shape;
};

/* The header is a Python dict literal. */
struct parser {
    const char *path;
    char *cursor;
};

static noreturn void fail_expecting(const struct parser *parser, const char *what)
{
    fail(EXIT_FILE, "%s: the header is damaged: expected %s at \"%.16s\"", parser->path, what,
         parser->cursor);
}

static bool accept_token(struct parser *parser, const char *token)
{
    parser->cursor += strspn(parser->cursor, " \t\r\n");
    if (strncmp(parser->cursor, token, strlen(token)) != 0)
        return false;
    parser->cursor += strlen(token);
    return true;
}

static void expect_token(struct parser *parser, const char *token)
{
    if (!accept_token(parser, token))
        fail_expecting(parser, token);
}

/* Steps over the comma after an item, and returns whether the dict or tuple goes on. */
static bool has_more(struct parser *parser, const char *closer)
{
    if (accept_token(parser, ","))
        return !accept_token(parser, closer);
    expect_token(parser, closer);
    return false;
}

static const char *parse_string(struct parser *parser)
{
    bool is_open = accept_token(parser, "'") || accept_token(parser, "\"");
    char *start = parser->cursor;
    char *end = is_open ? strchr(start, start[-1]) : NULL;
    if (!end)
        fail_expecting(parser, "a string");
    *end = '\0';
    parser->cursor = end + 1;
    return start;
}

static void parse_type(struct parser *parser, struct header *header)
{
    if (accept_token(parser, "["))
        fail(EXIT_FILE, "%s holds a structured array: save one field of it", parser->path);
    const char *description = parse_string(parser);
    const char *name = description + strspn(description, "<>|=");
    header->is_big_endian = description[0] == '>';
    for (size_t i = 0; i < sizeof file_types / sizeof *file_types; i++) {
        if (strcmp(name, file_types[i].name) == 0) {
            header->type = &file_types[i];
            return;
        }
    }
    fail(EXIT_FILE,
         "%s has the dtype '%.32s': only bool, integers and floats of up to 64 bits work",
         parser->path, description);
}

static void parse_shape(struct parser *parser, struct td_shape *shape)
{
    shape->rank = 0;
    expect_token(parser, "(");
    if (accept_token(parser, ")"))
        return;
    do {
        if (!isdigit((unsigned char)*parser->cursor))
            fail_expecting(parser, "a size");
        if (shape->rank == TD_MAX_RANK)
            fail(EXIT_FILE, "%s has more than %d axes", parser->path, TD_MAX_RANK);
        shape->size[shape->rank++] = strtoll(parser->cursor, &parser->cursor, 10);
        accept_token(parser, "L"); /* as Python 2 wrote long integers */
    } while (has_more(parser, ")"));
}

static struct header parse_header(struct parser *parser)
{
    struct header header = {.shape.rank = -1};
    bool has_order = false;
    expect_token(parser, "{");
    do {
        const char *key = parse_string(parser);
        expect_token(parser, ":");
        if (strcmp(key, "descr") == 0) {
            parse_type(parser, &header);
        } else if (strcmp(key, "shape") == 0) {
            parse_shape(parser, &header.shape);
        } else if (strcmp(key, "fortran_order") == 0) {
            header.is_fortran = accept_token(parser, "True");
            has_order = header.is_fortran || accept_token(parser, "False");
        } else {
            fail(EXIT_FILE, "%s: the header has an unknown key '%.32s'", parser->path, key);
        }
    } while (has_more(parser, "}"));
    if (!header.type || !has_order || header.shape.rank < 0)
        fail(EXIT_FILE, "%s: the header lacks descr, fortran_order or shape", parser->path);
    return header;
}

static void read_header_part(FILE *file, const char *path, void *bytes, size_t size)
{
    if (input_file_read(file, path, bytes, size) < size)
        fail(EXIT_FILE, "%s is cut short in its header", path);
}

static struct header read_header(FILE *file, const char *path)
{
    uint8_t start[MAGIC_BYTES + 2];
    read_header_part(file, path, start, sizeof start);
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        fail(EXIT_FILE, "%s does not start as a .npy file does", path);
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        fail(EXIT_FILE, "%s is .npy version %d: only 1 to 3 are known", path, version);
    uint32_t length = 0;
    read_header_part(file, path, &length, version == 1 ? 2 : 4);
    if (length > MAX_HEADER_BYTES)
        fail(EXIT_FILE, "%s: the header is damaged: it claims %" PRIu32 " bytes", path, length);

    char *text = allocated(calloc(length + 1, 1));
    read_header_part(file, path, text, length);
    struct header header = parse_header(&(struct parser){path, text});
    free(text);
    return header;
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction == 0 ? INFINITY : NAN;
    return bits & 0x8000 ? -magnitude : magnitude;
}

/* Reads 8 bytes whatever the size, which makes it one load. */
static double decode(const struct header *header, const uint8_t *bytes)
{
    int size = header->type->size;
    union {
        uint64_t bits;
        float f4;
        double f8;
    } value = {0};
    int spare_bits = 64 - 8 * size;
    memcpy(&value.bits, bytes, sizeof value.bits);
    value.bits =
        (header->is_big_endian ? bswap_64(value.bits) : value.bits << spare_bits) >> spare_bits;

    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    switch (header->type->name[0]) {
    case 'b':
        return value.bits != 0;
    case 'u':
        return (double)value.bits;
    case 'i':
        return (double)(int64_t)((value.bits ^ sign) - sign);
    default:
        if (size == 2)
            return from_half(value.bits);
        return size == 4 ? value.f4 : value.f8;
    }
}

static bool is_in_range(enum td_dtype dtype, double value)
{
    return dtype == TD_F32 ? isinf(value) || !isinf((float)value) : td_dtype_fits(dtype, value);
}

/* Returns how many bytes it read. */
static int64_t read_converting(FILE *file, const char *path, const struct header *header,
                               char *element)
{
    enum td_dtype dtype = header->type->dtype;
    int size = header->type->size;
    int64_t total = td_shape_elements(&header->shape) * size;
    static uint8_t chunk[CHUNK_BYTES + sizeof(uint64_t)];
    for (int64_t done = 0; done < total; done += CHUNK_BYTES) {
        size_t wanted = total - done < CHUNK_BYTES ? (size_t)(total - done) : CHUNK_BYTES;
        size_t count = input_file_read(file, path, chunk, wanted);
        if (count < wanted)
            return done + (int64_t)count;
        for (size_t at = 0; at < count; at += (size_t)size, element += td_dtype_size(dtype)) {
            double value = decode(header, chunk + at);
            if (!is_in_range(dtype, value))
                fail(EXIT_FILE, "%s: element %" PRId64 " is %.15g, which is out of range for %s",
                     path, (done + (int64_t)at) / size, value, td_dtype_name(dtype));
            td_dtype_store(dtype, element, value);
        }
    }
    return total;
}

static void check_length(const char *path, const struct header *header, int64_t length)
{
    int64_t needed = td_shape_elements(&header->shape) * header->type->size;
    if (length < needed)
        fail(EXIT_FILE,
             "%s is cut short: its shape %s needs %" PRId64 " bytes, and it has %" PRId64, path,
             td_shape_format(&header->shape).text, needed, length);
    if (length > needed)
        fail(EXIT_FILE, "%s goes on after its %s array: it is damaged, or holds several arrays",
             path, td_shape_format(&header->shape).text);
}

struct array npy_read(tensord *td, FILE *file, const char *path)
{
    struct header header = read_header(file, path);
    enum td_dtype dtype = header.type->dtype;
    int64_t length = input_file_remaining(file);
    if (length >= 0 && td_shape_is_valid(&header.shape))
        check_length(path, &header, length);

    struct array array = array_new(td, dtype, &header.shape, path);
    size_t bytes = (size_t)td_layout_bytes(&array.layout);
    if (header.type == &file_types[dtype] && !header.is_big_endian)
        length = (int64_t)input_file_read(file, path, array.data, bytes);
    else
        length = read_converting(file, path, &header, array.data);
    check_length(path, &header, length + (getc(file) != EOF));

    int64_t stride = 1;
    for (int axis = 0; header.is_fortran && axis < header.shape.rank; axis++) {
        array.layout.stride[axis] = stride;
        stride *= header.shape.size[axis];
    }
    return array;
}

void npy_write(FILE *file, const struct array *array)
{
    const struct td_shape *shape = &array->layout.shape;
    const struct file_type *type = &file_types[array->layout.dtype];
    struct td_shape_text list = td_shape_format(shape);
    char dict[256];
    int length = snprintf(dict, sizeof dict,
                          "{'descr': '%c%s', 'fortran_order': False, 'shape': (%.*s%s), }",
                          type->size == 1 ? '|' : '<', type->name, (int)strlen(list.text) - 2,
                          list.text + 1, shape->rank == 1 ? "," : "");

    const int prefix = MAGIC_BYTES + 4;
    int padded = ((prefix + length) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT - prefix;
    fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1, dict);
    fwrite(array->data, 1, (size_t)td_layout_bytes(&array->layout), file);
}
