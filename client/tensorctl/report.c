#include "client/tensorctl/report.h"

#include "client/tensorctl/file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

/* Zero-width characters of this block reorder or hide the text around them. */
static bool is_formatting(wchar_t character)
{
    return character >= 0x2000 && character <= 0x206f && wcwidth(character) == 0;
}

int put_visible(FILE *stream, const char *text, int width)
{
    int filled = 0;
    while (*text) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
        bool is_plain =
            length <= MB_LEN_MAX && iswprint((wint_t)character) && !is_formatting(character);
        int columns = is_plain ? wcwidth(character) : (int)strlen("\\x00");
        if (columns > width - filled)
            break;
        filled += columns;
        if (is_plain)
            text += fwrite(text, length, 1, stream) ? length : 1;
        else
            fprintf(stream, "\\x%02x", (unsigned char)*text++);
    }
    return filled;
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char message[PATH_MAX + 512];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    fputs("tensorctl: ", stderr);
    put_visible(stderr, message, INT_MAX);
    fputc('\n', stderr);
}

void quit(enum exit_code code)
{
    output_files_discard();
    fflush(NULL);
    _exit(code);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void fail(enum exit_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    quit(code);
}

enum exit_code exit_code_for(tensord_status status)
{
    switch (status) {
    case TENSORD_OK:
        return EXIT_OK;
    case TENSORD_DISCONNECTED:
    case TENSORD_SHUTTING_DOWN:
        return EXIT_UNREACHABLE;
    case TENSORD_LIMIT:
    case TENSORD_DENIED:
    case TENSORD_TIMEOUT:
    case TENSORD_CANCELLED:
        return EXIT_LIMITED;
    case TENSORD_SYSTEM_ERROR:
        return EXIT_FAILED;
    default:
        return EXIT_REFUSED;
    }
}

/* Writes part of a line, with a space for each tab, and returns its width. */
static int put_source(const char *start, size_t length)
{
    char *text = allocated(strndup(start, length));
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    int width = put_visible(stderr, text, INT_MAX);
    free(text);
    return width;
}

/* A message about the program starts with "LINE:COLUMN:". */
static void show_place(const char *program, const char *message)
{
    char *end;
    unsigned long line = strtoul(message, &end, 10);
    unsigned long column = *end == ':' ? strtoul(end + 1, &end, 10) : 0;
    if (line == 0 || column == 0 || *end != ':')
        return;
    for (; line > 1 && *program; line--) {
        program += strcspn(program, "\r\n");
        program += strncmp(program, "\r\n", 2) == 0 ? 2 : *program != '\0';
    }
    size_t length = strcspn(program, "\r\n");
    size_t before = column - 1 < length ? column - 1 : length;
    fputs("    ", stderr);
    int indent = put_source(program, before);
    put_source(program + before, length - before);
    fprintf(stderr, "\n    %*s^\n", indent, "");
}

void require(tensord *td, tensord_status status, const char *program)
{
    if (status == TENSORD_OK)
        return;
    complain("%s: %s", tensord_status_name(status), tensord_error(td));
    if (program)
        show_place(program, tensord_error(td));
    quit(exit_code_for(status));
}

void *allocated(void *pointer)
{
    if (!pointer)
        fail(EXIT_FAILED, "out of memory");
    return pointer;
}

void *shared_memory(tensord *td, size_t size)
{
    void *memory = tensord_alloc(td, size);
    if (!memory)
        require(td, tensord_error_status(td), NULL);
    return allocated(memory);
}

struct unit {
    const char *name;
    double size;
};

/* `units` go from the largest to one of size 1. */
static struct quantity in_units(double value, const struct unit *unit)
{
    while (unit->size > 1 && value < unit->size)
        unit++;
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", unit->size > 1, value / unit->size,
             unit->name);
    return quantity;
}

struct quantity duration_text(double nanoseconds)
{
    static const struct unit units[] = {{"d", 864e11}, {"h", 36e11}, {"min", 6e10}, {"s", 1e9},
                                        {"ms", 1e6},   {"us", 1e3},  {"ns", 1}};
    return in_units(nanoseconds, units);
}

struct quantity bytes_text(double bytes)
{
    static const struct unit units[] = {
        {"GiB", 0x1p30}, {"MiB", 0x1p20}, {"KiB", 0x1p10}, {"B", 1}};
    return in_units(bytes, units);
}
