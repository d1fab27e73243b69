/* The call command: any request, from the command line or one a line from standard input. */
#include "client/tensorctl/command.h"
#include "client/tensorctl/file.h"
#include "client/tensorctl/rpc.h"

#include <stdlib.h>

#define SPACES " \t\r\n"

enum {
    MAX_LINE_BYTES = 64 * 1024 * 1024,
};

/* No text is no parameters. On failure returns NULL, and says why in `problem`. */
static json_t *parse_params(const char *text, char *problem, size_t size)
{
    if (text[strspn(text, SPACES)] == '\0')
        return json_array();
    json_error_t error;
    json_t *params = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (json_is_array(params))
        return params;
    if (params)
        snprintf(problem, size, "the params must be a JSON array: put them in [ ]");
    else
        snprintf(problem, size, "the params are not a JSON array: %s, at their column %d",
                 error.text, error.column);
    json_decref(params);
    return NULL;
}

static enum exit_code call_once(tensord *td, const char *method, const char *text)
{
    char problem[256];
    json_t *params = parse_params(text, problem, sizeof problem);
    if (!params)
        fail(EXIT_USAGE, "%s", problem);
    json_t *result;
    require(td, rpc_try(td, method, params, &result), json_string_value(json_array_get(params, 0)));
    json_decref(params);
    print_json(result);
    return EXIT_OK;
}

/* A failure gets a line on standard output too, so that a script stays in step with the replies. */
static void report_failure(long line, tensord_status status, const char *message)
{
    const char *code = tensord_status_name(status);
    print_json(json_pack("{s:{s:s, s:o}}", "error", "code", code, "message",
                         text_to_json(message, strlen(message))));
    complain("line %ld: %s: %s", line, code, message);
}

static enum exit_code call_line(tensord *td, long number, char *line)
{
    char *method = line + strspn(line, SPACES);
    if (*method == '\0' || *method == '#')
        return EXIT_OK;
    char *end = method + strcspn(method, SPACES "[");
    char problem[256] = "a line is METHOD PARAMS, and this one has no method";
    json_t *params = end == method ? NULL : parse_params(end, problem, sizeof problem);
    if (!params) {
        report_failure(number, TENSORD_BAD_REQUEST, problem);
        return EXIT_USAGE;
    }
    *end = '\0';
    json_t *result;
    tensord_status status = rpc_try(td, method, params, &result);
    json_decref(params);
    if (status == TENSORD_OK)
        print_json(result);
    else
        report_failure(number, status, tensord_error(td));
    return exit_code_for(status);
}

/* A line ends at LF, CR LF or CR. `line` has room for MAX_LINE_BYTES and a NUL. */
static bool read_line(char *line, long number, int *last_read)
{
    size_t length = 0;
    int byte = getchar_unlocked();
    if (byte == '\n' && *last_read == '\r')
        byte = getchar_unlocked();
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getchar_unlocked()) {
        if (byte == '\0')
            fail(EXIT_FILE, "line %ld has a NUL byte, as UTF-16 does: send UTF-8", number);
        if (length == MAX_LINE_BYTES)
            fail(EXIT_FILE, "line %ld is longer than %d bytes", number, MAX_LINE_BYTES);
        line[length++] = (char)byte;
    }
    if (ferror(stdin))
        fail(EXIT_FILE, "cannot read standard input: %m");
    line[length] = '\0';
    *last_read = byte;
    return byte != EOF || length > 0;
}

static enum exit_code call_each_line(tensord *td)
{
    /* Only the pages that a line reaches are ever touched. */
    char *line = allocated(malloc(MAX_LINE_BYTES + 1));
    enum exit_code first_failure = EXIT_OK;
    int last_read = 0;
    for (long number = 1; read_line(line, number, &last_read); number++) {
        enum exit_code code = call_line(td, number, after_byte_order_mark(line));
        if (first_failure == EXIT_OK)
            first_failure = code;
    }
    free(line);
    return first_failure;
}

enum exit_code command_call(tensord *td, const struct arguments *arguments)
{
    if (arguments->word_count > 2)
        fail(EXIT_USAGE, "call takes a method and one JSON array: put quotes around the array");
    if (arguments->word_count == 0)
        return call_each_line(td);
    return call_once(td, arguments->words[0],
                     arguments->word_count == 2 ? arguments->words[1] : "");
}
