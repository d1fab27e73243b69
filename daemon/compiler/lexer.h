/* Cuts a program into tokens, as Python would. */
#pragma once

#include "daemon/compiler/compiler.h"

enum token_kind {
    TOKEN_END,
    /* A semicolon, or a newline outside brackets. */
    TOKEN_SEPARATOR,
    TOKEN_NAME,
    TOKEN_INTEGER,
    TOKEN_REAL,
    /* Its text includes the quotes. */
    TOKEN_STRING,
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    struct td_text text;
    double number;
};

struct lexer {
    struct compiler *compiler;
    const char *next;
    const char *end;
    int open_brackets;
};

struct lexer lexer_start(struct compiler *compiler);
struct token lexer_next(struct lexer *lexer);
