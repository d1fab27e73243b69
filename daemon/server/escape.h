/* Makes a client's bytes safe to pass on as text. */
#pragma once

#include "proto/text.h"

enum {
    /* The most that one byte grows to. */
    ESCAPE_GROWTH = 4,
};

enum escape {
    /* Bytes that are not UTF-8. */
    ESCAPE_INVALID,
    /* Those, and characters that could end a line or command a terminal. */
    ESCAPE_CONTROLS,
};

/*
 * Copies `text` with those bytes spelt as \xNN, and returns the length. `escaped` is not
 * terminated, and needs room for ESCAPE_GROWTH times the text.
 */
size_t escape_text(char *escaped, struct td_text text, enum escape what);
