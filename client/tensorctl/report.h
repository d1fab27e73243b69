/*
 * How tensorctl fails. It is a short-lived command, so a failure prints its cause and ends the
 * process, and no caller has to pass it on.
 */
#pragma once

#include <stdio.h>
#include <stdnoreturn.h>
#include <tensord.h>

enum exit_code {
    EXIT_OK,
    EXIT_FAILED,
    EXIT_USAGE,
    EXIT_FILE,
    EXIT_UNREACHABLE,
    EXIT_REFUSED,
    EXIT_LIMITED,
    EXIT_UNRESPONSIVE,
};

__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);
__attribute__((format(printf, 2, 3))) noreturn void fail(enum exit_code code, const char *format,
                                                         ...);
/* Fails, when the cause has been printed already. */
noreturn void quit(enum exit_code code);

enum exit_code exit_code_for(tensord_status status);

/* Fails unless `status` is TENSORD_OK. If the error has a place in `program`, shows it. */
void require(tensord *td, tensord_status status, const char *program);

/* Fails if `pointer` is NULL. */
void *allocated(void *pointer);
void *shared_memory(tensord *td, size_t size);

/*
 * Writes text that came from elsewhere so that it cannot act on a terminal. Stops before `width`
 * columns are passed, and returns how many it filled.
 */
int put_visible(FILE *stream, const char *text, int width);

/* Such as "12.5 us". */
struct quantity {
    char text[24];
};

struct quantity duration_text(double nanoseconds);
struct quantity bytes_text(double bytes);
