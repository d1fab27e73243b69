/*
 * Recursive descent in one pass. There is no syntax tree: each rule checks its operands and returns
 * their value, so every error is found with its text at hand.
 */
#include "daemon/compiler/parser.h"

#include "daemon/compiler/arithmetic.h"
#include "daemon/compiler/bare.h"
#include "daemon/compiler/function.h"
#include "daemon/compiler/lexer.h"
#include "daemon/compiler/subscript.h"

struct parser {
    struct compiler *compiler;
    struct scope *scope;
    struct lexer lexer;
    struct token token;
    /* Where the token before ended. */
    const char *consumed;
    int depth;
};

static struct value parse_binary(struct parser *parser, enum precedence lowest);

static struct value parse_expression(struct parser *parser)
{
    return parse_binary(parser, PRECEDENCE_COMPARISON);
}

static struct token advance(struct parser *parser)
{
    struct token token = parser->token;
    parser->consumed = token.text.bytes + token.text.length;
    parser->token = lexer_next(&parser->lexer);
    return token;
}

static bool is_symbol(struct token token, const char *symbol)
{
    return token.kind == TOKEN_SYMBOL && td_text_is(token.text, symbol);
}

static bool accept(struct parser *parser, const char *symbol)
{
    if (!is_symbol(parser->token, symbol))
        return false;
    advance(parser);
    return true;
}

__attribute__((noreturn)) static void fail_expecting(struct parser *parser, const char *wanted)
{
    struct td_text found = parser->token.text;
    if (parser->token.kind == TOKEN_END || *found.bytes == '\n' || *found.bytes == '\r') {
        compile_fail(parser->compiler, found.bytes, TD_BAD_PROGRAM,
                     "expected %s, but the %s ends here", wanted,
                     parser->token.kind == TOKEN_END ? "program" : "line");
    }
    compile_fail(parser->compiler, found.bytes, TD_BAD_PROGRAM, "expected %s, not '%.*s'", wanted,
                 td_text_width(found), found.bytes);
}

/* After an item: true if another follows, false once the closing bracket is consumed. */
static bool continues(struct parser *parser, const char *closing)
{
    bool had_comma = accept(parser, ",");
    if (accept(parser, closing))
        return false;
    if (!had_comma)
        fail_expecting(parser, *closing == ')' ? "',' or ')'" : "',' or ']'");
    return true;
}

/* Whether the next tokens are `name =`. */
static bool at_assignment(const struct parser *parser)
{
    struct lexer ahead = parser->lexer;
    return parser->token.kind == TOKEN_NAME && is_symbol(lexer_next(&ahead), "=");
}

static void descend(struct parser *parser)
{
    if (++parser->depth > TD_MAX_NESTING) {
        compile_fail(parser->compiler, parser->token.text.bytes, TD_LIMIT,
                     "the nesting is deeper than %d", TD_MAX_NESTING);
    }
}

static struct value spanning(const struct parser *parser, const char *start, struct value value)
{
    value.source = (struct td_text){start, (size_t)(parser->consumed - start)};
    return value;
}

/* The result of an operator, a call or a subscript. */
static struct value operation_result(struct parser *parser, const char *start, struct value value)
{
    if (value.kind == VALUE_TENSOR)
        compile_count_operation(parser->compiler);
    return spanning(parser, start, value);
}

/* A list, a tuple, or one expression in parentheses. */
static struct value parse_brackets(struct parser *parser)
{
    descend(parser);
    struct token opening = advance(parser);
    const char *closing = is_symbol(opening, "(") ? ")" : "]";
    struct value *items = NULL;
    int count = 0;
    for (bool more = !accept(parser, closing); more; more = continues(parser, closing)) {
        struct value item = parse_expression(parser);
        if (count == 0 && *closing == ')' && accept(parser, ")")) {
            parser->depth--;
            return item;
        }
        items = compile_grow(parser->compiler, items, count, sizeof *items);
        items[count++] = item;
    }
    parser->depth--;
    parser->compiler->here = opening.text.bytes;
    return bare_list(parser->compiler, items, count);
}

static struct value parse_call(struct parser *parser, struct td_text name)
{
    struct call call = call_begin(parser->compiler, name);
    descend(parser);
    advance(parser);
    for (bool more = !accept(parser, ")"); more; more = continues(parser, ")")) {
        struct td_text keyword = {0};
        if (at_assignment(parser)) {
            keyword = advance(parser).text;
            advance(parser);
        }
        call_add(&call, keyword, parse_expression(parser));
    }
    parser->depth--;
    parser->compiler->here = name.bytes;
    return operation_result(parser, name.bytes, call_finish(&call));
}

static bool keyword_value(struct td_text name, struct value *value)
{
    if (td_text_is(name, "None"))
        *value = (struct value){.kind = VALUE_NONE};
    else if (td_text_is(name, "True") || td_text_is(name, "False"))
        *value = (struct value){.kind = VALUE_BOOLEAN, .boolean = *name.bytes == 'T'};
    else
        return false;
    return true;
}

static struct value parse_name(struct parser *parser)
{
    struct td_text name = advance(parser).text;
    if (is_symbol(parser->token, "("))
        return parse_call(parser, name);

    struct value value;
    if (keyword_value(name, &value))
        return value;
    const struct variable *variable = scope_find(parser->scope, name);
    if (!variable) {
        compile_fail(parser->compiler, name.bytes, TD_BAD_PROGRAM,
                     "'%.*s' is not an input, and is not assigned before here", td_text_width(name),
                     name.bytes);
    }
    return variable->value;
}

static struct value parse_atom(struct parser *parser)
{
    struct token token = parser->token;
    if (token.kind == TOKEN_NAME)
        return parse_name(parser);
    if (is_symbol(token, "(") || is_symbol(token, "["))
        return parse_brackets(parser);
    if (token.kind == TOKEN_STRING) {
        advance(parser);
        struct td_text string = {token.text.bytes + 1, token.text.length - 2};
        return (struct value){.kind = VALUE_STRING, .string = string};
    }
    if (token.kind != TOKEN_INTEGER && token.kind != TOKEN_REAL)
        fail_expecting(parser, "a value");
    advance(parser);
    parser->compiler->here = token.text.bytes;
    return bare_literal(parser->compiler, token.number, token.kind == TOKEN_INTEGER);
}

static struct value parse_slice_part(struct parser *parser)
{
    struct token token = parser->token;
    if (is_symbol(token, ":") || is_symbol(token, ",") || is_symbol(token, "]"))
        return (struct value){.kind = VALUE_NONE};
    return parse_expression(parser);
}

static struct subscript parse_subscript(struct parser *parser)
{
    struct subscript subscript = {.place = parser->token.text.bytes, .kind = SUBSCRIPT_ELLIPSIS};
    if (accept(parser, "..."))
        return subscript;

    bool is_slice = is_symbol(parser->token, ":");
    subscript.start = is_slice ? parse_slice_part(parser) : parse_expression(parser);
    if (!accept(parser, ":")) {
        subscript.kind = subscript.start.kind == VALUE_NONE ? SUBSCRIPT_NEW_AXIS : SUBSCRIPT_INDEX;
        return subscript;
    }
    subscript.kind = SUBSCRIPT_SLICE;
    subscript.stop = parse_slice_part(parser);
    subscript.step.kind = VALUE_NONE;
    if (accept(parser, ":"))
        subscript.step = parse_slice_part(parser);
    return subscript;
}

static struct value parse_primary(struct parser *parser)
{
    const char *start = parser->token.text.bytes;
    struct value value = parse_atom(parser);
    value = spanning(parser, start, value);
    while (is_symbol(parser->token, "[")) {
        descend(parser);
        const char *bracket = advance(parser).text.bytes;
        struct subscript *subscripts = NULL;
        int count = 0;
        do {
            subscripts = compile_grow(parser->compiler, subscripts, count, sizeof *subscripts);
            subscripts[count++] = parse_subscript(parser);
        } while (continues(parser, "]"));
        parser->depth--;
        parser->compiler->here = bracket;
        value = subscript_apply(parser->compiler, &value, subscripts, count);
        value = operation_result(parser, start, value);
    }
    return value;
}

static struct value parse_negation(struct parser *parser)
{
    descend(parser);
    const char *minus = advance(parser).text.bytes;
    struct value operand = parse_binary(parser, PRECEDENCE_POWER);
    parser->depth--;
    parser->compiler->here = minus;
    return operation_result(parser, minus, arithmetic_negate(parser->compiler, &operand));
}

static struct value parse_right_operand(struct parser *parser, enum precedence precedence)
{
    if (precedence != PRECEDENCE_POWER)
        return parse_binary(parser, precedence + 1);
    descend(parser);
    struct value exponent = parse_binary(parser, PRECEDENCE_POWER);
    parser->depth--;
    return exponent;
}

static struct value parse_binary(struct parser *parser, enum precedence lowest)
{
    const char *start = parser->token.text.bytes;
    struct value left =
        is_symbol(parser->token, "-") ? parse_negation(parser) : parse_primary(parser);
    bool compared = false;
    while (parser->token.kind == TOKEN_SYMBOL) {
        const struct infix *infix = infix_find(parser->token.text);
        if (!infix || infix->precedence < lowest)
            break;
        const char *place = advance(parser).text.bytes;
        if (compared) {
            compile_fail(parser->compiler, place, TD_BAD_PROGRAM,
                         "comparisons do not chain: write (a < b) & (b < c)");
        }
        compared = infix->precedence == PRECEDENCE_COMPARISON;
        struct value right = parse_right_operand(parser, infix->precedence);
        parser->compiler->here = place;
        left = operation_result(parser, start, infix_apply(parser->compiler, infix, &left, &right));
    }
    return left;
}

static void skip_separators(struct parser *parser)
{
    while (parser->token.kind == TOKEN_SEPARATOR)
        advance(parser);
}

static void parse_statement(struct parser *parser)
{
    struct td_text name = td_text_of("out");
    bool is_assignment = at_assignment(parser);
    struct value value;
    if (is_assignment) {
        name = advance(parser).text;
        if (keyword_value(name, &value)) {
            compile_fail(parser->compiler, name.bytes, TD_BAD_PROGRAM, "cannot assign to %.*s",
                         td_text_width(name), name.bytes);
        }
        advance(parser);
    }
    value = parse_expression(parser);
    if (is_symbol(parser->token, "=")) {
        compile_fail(parser->compiler, parser->token.text.bytes, TD_BAD_PROGRAM,
                     "only a name can be assigned to, and only one in a statement");
    }
    if (parser->token.kind != TOKEN_SEPARATOR && parser->token.kind != TOKEN_END)
        fail_expecting(parser, "an operator or the end of the statement");
    skip_separators(parser);
    if (!is_assignment && parser->token.kind != TOKEN_END) {
        compile_fail(parser->compiler, value.source.bytes, TD_BAD_PROGRAM,
                     "this value has no name, which only the last statement may lack");
    }
    scope_assign(parser->compiler, parser->scope, name, value);
}

void parse_program(struct compiler *compiler, struct scope *scope)
{
    struct parser parser = {.compiler = compiler, .scope = scope, .lexer = lexer_start(compiler)};
    parser.token = lexer_next(&parser.lexer);
    skip_separators(&parser);
    do
        parse_statement(&parser);
    while (parser.token.kind != TOKEN_END);
}
