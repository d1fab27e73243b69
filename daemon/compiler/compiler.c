#include "daemon/compiler/compiler.h"

#include <stdarg.h>
#include <stdio.h>

void compile_fail(struct compiler *compiler, const char *place, enum td_code code,
                  const char *format, ...)
{
    char cause[sizeof compiler->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    if (place) {
        int line = 1;
        int column = 1;
        const char *end = compiler->text.bytes + compiler->text.length;
        for (const char *at = compiler->text.bytes; at < place; at++) {
            bool continues_character = (*at & 0xc0) == 0x80;
            bool ends_line = *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));
            line += ends_line;
            column = ends_line ? 1 : column + !continues_character;
        }
        td_error_set(compiler->error, code, "%d:%d: %s", line, column, cause);
    } else {
        td_error_set(compiler->error, code, "%s", cause);
    }
    longjmp(compiler->failed, 1);
}

static void *take(struct compiler *compiler, struct arena *arena, size_t bytes)
{
    void *memory = arena_take(arena, bytes);
    if (!memory)
        compile_fail(compiler, NULL, TD_LIMIT, "out of memory");
    return memory;
}

void *compile_keep(struct compiler *compiler, size_t count, size_t size)
{
    return take(compiler, &compiler->plan->arena, count * size);
}

void *compile_borrow(struct compiler *compiler, size_t count, size_t size)
{
    return take(compiler, &compiler->temporary, count * size);
}

void *compile_keep_copy(struct compiler *compiler, const void *items, size_t count, size_t size)
{
    void *copy = compile_keep(compiler, count, size);
    return count * size > 0 ? memcpy(copy, items, count * size) : copy;
}

void *compile_grow(struct compiler *compiler, void *items, int count, size_t size)
{
    const int first_capacity = 8;
    if (count == 0)
        return compile_borrow(compiler, (size_t)first_capacity, size);
    bool is_full = count >= first_capacity && (count & (count - 1)) == 0;
    if (!is_full)
        return items;
    return memcpy(compile_borrow(compiler, 2 * (size_t)count, size), items, (size_t)count * size);
}

void compile_count_operation(struct compiler *compiler)
{
    if (++compiler->operation_count > TD_MAX_OPERATIONS) {
        compile_fail(compiler, compiler->here, TD_LIMIT,
                     "the program has more than %d operations on tensors", TD_MAX_OPERATIONS);
    }
}
