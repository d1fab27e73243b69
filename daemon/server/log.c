#include "daemon/server/log.h"

#include "daemon/pool/clock.h"
#include "daemon/server/escape.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINE_BYTES = 640,
    LINES_PER_INTERVAL = 20,
    INTERVAL_SECONDS = 30,
};

/* $JOURNAL_STREAM alone does not tell: a shell that systemd started passes it on to anything. */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return false;
    char ours[48];
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(stream, ours) == 0;
}

__attribute__((format(printf, 2, 0))) static void write_line(int priority, const char *format,
                                                             va_list arguments)
{
    char line[LINE_BYTES];
    char escaped[LINE_BYTES * ESCAPE_GROWTH];
    vsnprintf(line, sizeof line, format, arguments);
    int length = (int)escape_text(escaped, td_text_of(line), ESCAPE_CONTROLS);
    if (stderr_is_journal())
        fprintf(stderr, "<%d>%.*s\n", priority, length, escaped);
    else
        fprintf(stderr, "tensord: %.*s\n", length, escaped);
}

void log_line(int priority, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(priority, format, arguments);
    va_end(arguments);
}

void log_limited(const char *format, ...)
{
    static int64_t interval_end;
    static uint64_t lines;

    int64_t now = clock_now();
    if (now >= interval_end) {
        if (lines > LINES_PER_INTERVAL)
            log_line(LOG_WARNING, "%" PRIu64 " warnings were left out", lines - LINES_PER_INTERVAL);
        interval_end = now + (int64_t)INTERVAL_SECONDS * SECOND;
        lines = 0;
    }
    if (++lines > LINES_PER_INTERVAL)
        return;

    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_WARNING, format, arguments);
    va_end(arguments);
}
