/* The fixed limits of the protocol and the language. `hello` reports them. */
#pragma once

#include <stdint.h>

enum {
    TD_PROTOCOL_VERSION = 1,
    TD_MAX_RANK = 6,
    TD_MAX_INPUTS = 64,
    TD_MAX_OUTPUTS = 64,
    TD_MAX_PROGRAM_BYTES = 16 * 1024,
    TD_MAX_NESTING = 64,
    TD_MAX_OPERATIONS = 512,
    TD_MAX_ELEMENTS = INT32_MAX,
};
