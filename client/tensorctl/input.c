#include "client/tensorctl/input.h"

#include "client/tensorctl/file.h"
#include "client/tensorctl/image.h"
#include "client/tensorctl/npy.h"
#include "client/tensorctl/report.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define SPACES " \t\r\n"

struct list_parser {
    const char *name;
    char *cursor;
    /* The rank is -1 until a number or an empty list shows it, and so is each size until known. */
    struct td_shape shape;
    double *next_number;
};

static noreturn void fail_list(const struct list_parser *parser, const char *problem)
{
    fail(EXIT_USAGE, "%s: %s at \"%.16s\"", parser->name, problem, parser->cursor);
}

static void settle_rank(struct list_parser *parser, int rank)
{
    if (parser->shape.rank >= 0 && parser->shape.rank != rank)
        fail_list(parser, "the list mixes numbers and lists");
    parser->shape.rank = rank;
}

static void parse_number(struct list_parser *parser)
{
    char *end;
    errno = 0;
    double number = strtod(parser->cursor, &end);
    if (end == parser->cursor)
        fail_list(parser, "expected a number");
    bool is_written_finite = isfinite(number) || errno == ERANGE;
    if (is_written_finite && isinf((float)number))
        fail_list(parser, "the number is out of range for f32");
    *parser->next_number++ = number;
    parser->cursor = end;
}

static bool accept_character(struct list_parser *parser, char character)
{
    parser->cursor += strspn(parser->cursor, SPACES);
    if (*parser->cursor != character)
        return false;
    parser->cursor++;
    return true;
}

static void parse_value(struct list_parser *parser, int axis)
{
    bool is_tuple = accept_character(parser, '(');
    if (!is_tuple && !accept_character(parser, '[')) {
        settle_rank(parser, axis);
        parse_number(parser);
        return;
    }
    if (axis == TD_MAX_RANK)
        fail_list(parser, "the list has too many axes");

    char closer = is_tuple ? ')' : ']';
    int64_t count = 0;
    for (bool may_go_on = true; !accept_character(parser, closer); count++) {
        if (!may_go_on)
            fail_list(parser, "expected a comma or the end of the list");
        parse_value(parser, axis + 1);
        may_go_on = accept_character(parser, ',');
    }
    if (count == 0)
        settle_rank(parser, axis + 1);
    if (parser->shape.size[axis] >= 0 && parser->shape.size[axis] != count)
        fail_list(parser, "the rows differ in length");
    parser->shape.size[axis] = count;
}

static struct array parse_bare(const char *name, char *text)
{
    double *numbers = allocated(calloc(strlen(text), sizeof *numbers));
    struct list_parser parser = {name, NULL, {-1, {-1, -1, -1, -1, -1, -1}}, numbers};
    parser.cursor = text;
    parse_value(&parser, 0);
    if (!accept_character(&parser, '\0'))
        fail_list(&parser, "there is more after the list");
    return (struct array){td_layout_dense(TD_F32, &parser.shape), true, numbers};
}

static bool is_bare(const char *text)
{
    char *end;
    strtod(text, &end);
    if (end != text)
        return end[strspn(end, SPACES)] == '\0';
    /* A file's name may start with a bracket too. */
    text += strspn(text, SPACES);
    return (*text == '[' || *text == '(') && access(text, F_OK) != 0;
}

/* Such as 1080x1920x3. Nothing at all is rank 0. */
static struct td_shape parse_shape(const char *name, char *text)
{
    struct td_shape shape = {0};
    for (char *cursor = text; *cursor;) {
        bool is_separated = shape.rank == 0 || strchr("x,", *cursor++);
        if (!is_separated || !isdigit((unsigned char)*cursor) || shape.rank == TD_MAX_RANK)
            fail(EXIT_USAGE, "%s: \"%s\" is not a shape of up to %d sizes, such as 1080x1920x3",
                 name, text, TD_MAX_RANK);
        shape.size[shape.rank++] = strtoll(cursor, &cursor, 10);
    }
    return shape;
}

static void check_raw_length(const char *path, const struct td_layout *layout, int64_t length)
{
    int64_t needed = td_layout_bytes(layout);
    if (length != needed)
        fail(EXIT_FILE, "%s is too %s: %s %s takes exactly %" PRId64 " bytes", path,
             length < needed ? "short" : "long", td_dtype_name(layout->dtype),
             td_shape_format(&layout->shape).text, needed);
}

static struct array read_raw(tensord *td, const char *path, enum td_dtype dtype,
                             const struct td_shape *shape)
{
    FILE *file = input_file_open(path);
    struct array array = array_new(NULL, dtype, shape, path);
    if (input_file_remaining(file) >= 0)
        check_raw_length(path, &array.layout, input_file_remaining(file));
    array = array_new(td, dtype, shape, path);
    size_t length = input_file_read(file, path, array.data, (size_t)td_layout_bytes(&array.layout));
    check_raw_length(path, &array.layout, (int64_t)length + (getc(file) != EOF));
    input_file_close(file);
    return array;
}

/* The contents tell the format, whatever the name says. */
static struct array read_file(tensord *td, const char *name, const char *path)
{
    if (strcmp(path, "-") != 0 && access(path, F_OK) != 0)
        fail(EXIT_FILE, "%s: \"%s\" is not a number, a [list], FILE:DTYPE:SHAPE or a file: %m",
             name, path);
    FILE *file = input_file_open(path);
    int first = ungetc(getc(file), file);
    if (first == EOF)
        fail(EXIT_FILE, "%s is empty", path);
    if (first == 'P' && strcasestr(path, ".npz"))
        fail(EXIT_FILE, "%s is an archive of arrays: unzip it, and name one .npy file", path);
    struct array array = first == 0x93 ? npy_read(td, file, path) : image_read(td, file, path);
    input_file_close(file);
    return array;
}

struct array input_load(tensord *td, const char *name, char *value, enum placeholder placeholder)
{
    if (is_bare(value))
        return parse_bare(name, value);

    char *before_shape = strrchr(value, ':');
    if (!before_shape || access(value, F_OK) == 0)
        return read_file(td, name, value);
    char *before_dtype = memrchr(value, ':', (size_t)(before_shape - value));
    char *dtype_name = before_dtype ? before_dtype + 1 : value;
    enum td_dtype dtype;
    if (!td_dtype_parse((struct td_text){dtype_name, (size_t)(before_shape - dtype_name)}, &dtype))
        fail(EXIT_FILE, "%s: \"%s\" is not a file, nor FILE:DTYPE:SHAPE with one of the dtypes %s",
             name, value, "f32, i32, i16, u16, i8 and u8");

    struct td_shape shape = parse_shape(name, before_shape + 1);
    if (before_dtype) {
        *before_dtype = '\0';
        return read_raw(td, value, dtype, &shape);
    }
    if (placeholder == PLACEHOLDER_REFUSED)
        fail(EXIT_USAGE, "%s has no data: for a raw file, write %s=FILE:%s", name, name, value);
    struct array array =
        array_new(placeholder == PLACEHOLDER_RANDOM ? td : NULL, dtype, &shape, name);
    if (array.data)
        array_randomise(&array, (unsigned char)name[0]);
    return array;
}
