/* NumPy's basic indexing. */
#pragma once

#include "daemon/compiler/compiler.h"
#include "daemon/compiler/value.h"

enum subscript_kind {
    SUBSCRIPT_INDEX,
    SUBSCRIPT_SLICE,
    SUBSCRIPT_NEW_AXIS,
    SUBSCRIPT_ELLIPSIS,
};

struct subscript {
    enum subscript_kind kind;
    const char *place;
    /* An index is in `start`. The parts of a slice that are left out are None. */
    struct value start;
    struct value stop;
    struct value step;
};

struct value subscript_apply(struct compiler *compiler, const struct value *subject,
                             const struct subscript *subscripts, int count);
