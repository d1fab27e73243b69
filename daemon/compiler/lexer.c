#include "daemon/compiler/lexer.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* Longer ones first. */
static const char *const symbols[] = {
    "...", "**", "//", "<=", ">=", "==", "!=", "(", ")", "[", "]",
    ",",   ":",  "=",  "+",  "-",  "*",  "/",  "<", ">", "&", "|",
};

static bool starts_with(const struct lexer *lexer, const char *prefix)
{
    for (const char *at = lexer->next; *prefix; at++, prefix++) {
        if (at == lexer->end || *at != *prefix)
            return false;
    }
    return true;
}

static bool skip(struct lexer *lexer, const char *prefix)
{
    if (!starts_with(lexer, prefix))
        return false;
    lexer->next += strlen(prefix);
    return true;
}

/* 0 at the end. */
static int peek(const struct lexer *lexer, int ahead)
{
    return lexer->end - lexer->next > ahead ? (unsigned char)lexer->next[ahead] : 0;
}

static bool is_name_character(int character)
{
    return isalnum(character) || character == '_';
}

struct lexer lexer_start(struct compiler *compiler)
{
    struct td_text program = compiler->request->program;
    struct lexer lexer = {compiler, program.bytes, program.bytes + program.length, 0};
    const char *byte_order_mark = "\xef\xbb\xbf";
    skip(&lexer, byte_order_mark);
    compiler->text = (struct td_text){lexer.next, (size_t)(lexer.end - lexer.next)};
    return lexer;
}

static void skip_blanks(struct lexer *lexer)
{
    while (lexer->next < lexer->end) {
        int character = peek(lexer, 0);
        bool ends_line = character == '\n' || character == '\r';
        if (character == '#') {
            while (lexer->next < lexer->end && *lexer->next != '\n' && *lexer->next != '\r')
                lexer->next++;
        } else if (isspace(character) && (!ends_line || lexer->open_brackets > 0)) {
            lexer->next++;
        } else if (!skip(lexer, "\\\n") && !skip(lexer, "\\\r\n") && !skip(lexer, "\\\r")) {
            return;
        }
    }
}

static int radix_of(const char *digits)
{
    const char *prefix = digits[0] == '0' && digits[1] ? strchr("box", tolower(digits[1])) : NULL;
    if (!prefix)
        return 10;
    if (*prefix == 'x')
        return 16;
    return *prefix == 'o' ? 8 : 2;
}

static bool is_digit_in(const char *digits, char character)
{
    return radix_of(digits) == 16 ? isxdigit((unsigned char)character)
                                  : isdigit((unsigned char)character);
}

/* Python allows an underscore only between digits, or after a prefix. */
static bool convert_number(struct td_text text, char *digits, struct token *token)
{
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] != '_')
            digits[length++] = text.bytes[i];
        else if (i + 1 == text.length || !is_digit_in(digits, text.bytes[i + 1]) ||
                 !(is_digit_in(digits, text.bytes[i - 1]) || (i == 2 && radix_of(digits) != 10)))
            return false;
    }

    int radix = radix_of(digits);
    char *end;
    if (radix != 10) {
        token->kind = TOKEN_INTEGER;
        unsigned long long integer = strtoull(digits + 2, &end, radix);
        token->number = (double)integer;
        return length > 2 && !*end && radix_of(digits + 2) != radix && integer <= INT64_MAX;
    }
    token->kind = strspn(digits, "0123456789") == length ? TOKEN_INTEGER : TOKEN_REAL;
    token->number = strtod(digits, &end);
    if (token->kind == TOKEN_REAL)
        return !*end;
    bool has_leading_zero = digits[0] == '0' && token->number != 0;
    return !has_leading_zero && isfinite(token->number);
}

static void read_number(struct lexer *lexer, struct token *token)
{
    const char *start = lexer->next;
    bool is_hexadecimal = peek(lexer, 0) == '0' && tolower(peek(lexer, 1)) == 'x';
    while (is_name_character(peek(lexer, 0)) || peek(lexer, 0) == '.') {
        bool has_signed_exponent = !is_hexadecimal && tolower(peek(lexer, 0)) == 'e' &&
                                   (peek(lexer, 1) == '+' || peek(lexer, 1) == '-');
        lexer->next += has_signed_exponent ? 2 : 1;
    }
    struct td_text text = {start, (size_t)(lexer->next - start)};
    if (!convert_number(text, compile_borrow(lexer->compiler, text.length + 1, 1), token)) {
        compile_fail(lexer->compiler, start, TD_BAD_PROGRAM, "'%.*s' is not a valid number",
                     td_text_width(text), start);
    }
}

static void read_string(struct lexer *lexer)
{
    const char *start = lexer->next++;
    while (lexer->next < lexer->end && *lexer->next != *start && *lexer->next != '\n')
        lexer->next++;
    if (peek(lexer, 0) != *start)
        compile_fail(lexer->compiler, start, TD_BAD_PROGRAM, "this string has no closing quote");
    lexer->next++;
}

static void read_symbol(struct lexer *lexer)
{
    const char *start = lexer->next;
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        if (*start != *symbols[i] || !skip(lexer, symbols[i]))
            continue;
        if (strchr("+-*/&|", *start) && peek(lexer, 0) == '=') {
            compile_fail(lexer->compiler, start, TD_BAD_PROGRAM,
                         "'%s=' is not supported: write 'a = a %s b'", symbols[i], symbols[i]);
        }
        lexer->open_brackets += *start == '(' || *start == '[';
        lexer->open_brackets -= *start == ')' || *start == ']';
        return;
    }

    int first = peek(lexer, 0);
    if (isprint(first))
        compile_fail(lexer->compiler, start, TD_BAD_PROGRAM, "'%c' is not supported", first);
    if (first < 0xc2 || first > 0xf4)
        compile_fail(lexer->compiler, start, TD_BAD_PROGRAM, "unexpected byte 0x%02x", first);
    int length = 1;
    while (length < 4 && (peek(lexer, length) & 0xc0) == 0x80)
        length++;
    compile_fail(lexer->compiler, start, TD_BAD_PROGRAM,
                 "'%.*s' is not ASCII, which only comments may go beyond", length, start);
}

struct token lexer_next(struct lexer *lexer)
{
    skip_blanks(lexer);
    struct token token = {.kind = TOKEN_END, .text.bytes = lexer->next};
    if (lexer->next == lexer->end)
        return token;

    int first = peek(lexer, 0);
    if (first == ';' || first == '\n' || first == '\r') {
        token.kind = TOKEN_SEPARATOR;
        lexer->next++;
    } else if (isdigit(first) || (first == '.' && isdigit(peek(lexer, 1)))) {
        read_number(lexer, &token);
    } else if (is_name_character(first)) {
        token.kind = TOKEN_NAME;
        while (is_name_character(peek(lexer, 0)))
            lexer->next++;
    } else if (first == '"' || first == '\'') {
        token.kind = TOKEN_STRING;
        read_string(lexer);
    } else {
        token.kind = TOKEN_SYMBOL;
        read_symbol(lexer);
    }
    token.text.length = (size_t)(lexer->next - token.text.bytes);
    return token;
}
