#include "client/tensorctl/file.h"

#include "client/tensorctl/report.h"
#include "proto/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void standard_streams_reserve(void)
{
    /* Reading or writing such a descriptor fails as it does on a closed one. */
    int fd;
    do {
        fd = open("/", O_PATH);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

void standard_output_flush(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_FILE, "cannot write to standard output: %m");
}

FILE *input_file_open(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        fail(EXIT_FILE, "cannot open %s: %m", path);
    if (S_ISDIR(status.st_mode))
        fail(EXIT_FILE, "%s is a directory", path);
    return file;
}

void input_file_close(FILE *file)
{
    if (file != stdin)
        fclose(file);
}

int64_t input_file_remaining(FILE *file)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return status.st_size - ftello(file);
}

size_t input_file_read(FILE *file, const char *path, void *bytes, size_t size)
{
    size_t count = fread(bytes, 1, size, file);
    if (ferror(file))
        fail(EXIT_FILE, "cannot read %s: %m", path);
    return count;
}

char *input_file_read_all(FILE *file, const char *path, size_t limit, size_t *size)
{
    char *bytes = NULL;
    size_t capacity = 4096;
    *size = 0;
    do {
        capacity *= 2;
        bytes = allocated(realloc(bytes, capacity));
        *size += input_file_read(file, path, bytes + *size, capacity - *size);
        if (*size > limit)
            fail(EXIT_FILE, "%s is larger than %zu bytes", path, limit);
    } while (*size == capacity);
    bytes[*size] = '\0';
    return bytes;
}

char *after_byte_order_mark(char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

struct output_file {
    const char *path;
    FILE *stream;
    /* Both NULL for a device or a pipe, which can only be written in place. */
    char *temporary;
    char *target;
};

static struct output_file outputs[TD_MAX_OUTPUTS];
static volatile sig_atomic_t output_count;

void output_files_discard(void)
{
    for (int i = 0; i < output_count; i++) {
        if (outputs[i].temporary)
            unlink(outputs[i].temporary);
    }
}

static void discard_and_die(int number)
{
    output_files_discard();
    raise(number);
}

static void discard_on_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = discard_and_die, .sa_flags = SA_RESETHAND};
            sigaction(fatal[i], &action, NULL);
        }
    }
    /* With this ignored, a file size limit is a failed write like any other. */
    signal(SIGXFSZ, SIG_IGN);
}

/* The file that `path` means, which need not exist yet. NULL if its folder does not. */
static char *resolve(const char *path)
{
    char *target = realpath(path, NULL);
    if (target || errno != ENOENT)
        return target;
    const char *name = basename(path);
    char *given_folder = allocated(strndup(path, (size_t)(name - path)));
    char *folder = realpath(*given_folder ? given_folder : ".", NULL);
    if (folder && asprintf(&target, "%s/%s", folder, name) < 0)
        target = NULL;
    free(folder);
    free(given_folder);
    return target;
}

static FILE *open_temporary(struct output_file *output, const struct stat *existing)
{
    output->target = resolve(output->path);
    if (!output->target || (existing && access(output->target, W_OK) != 0))
        return NULL;
    for (const struct output_file *other = outputs; other < output; other++) {
        if (other->target && strcmp(other->target, output->target) == 0)
            fail(EXIT_USAGE, "two outputs would be written to %s", output->path);
    }

    char *temporary;
    int folder_length = (int)(basename(output->target) - output->target);
    if (asprintf(&temporary, "%.*s.tensorctl-XXXXXX", folder_length, output->target) < 0)
        return NULL;
    output->temporary = temporary;
    int fd = mkstemp(temporary);
    mode_t mask = umask(0);
    umask(mask);
    if (fd < 0 || fchmod(fd, existing ? existing->st_mode & 0777 : 0666 & ~mask) != 0)
        return NULL;
    /* Only root may give a file away; anyone else ends up owning it, as with an editor. */
    if (existing && fchown(fd, existing->st_uid, existing->st_gid) != 0 && errno != EPERM &&
        errno != EINVAL)
        return NULL;
    return fdopen(fd, "wb");
}

/* Replacing the file behind /dev/stdout would lose what the shell meant to append to. */
static bool is_standard_output(const struct stat *status)
{
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && S_ISREG(standard.st_mode) &&
           standard.st_dev == status->st_dev && standard.st_ino == status->st_ino;
}

FILE *output_file_open(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0 || (exists && is_standard_output(&status)))
        return stdout;
    if (!exists && errno == ENOENT && lstat(path, &status) == 0)
        fail(EXIT_FILE, "cannot write %s: it is a link to a file that does not exist", path);
    discard_on_signals();
    struct output_file *output = &outputs[output_count];
    *output = (struct output_file){.path = path};
    output_count++;
    if (exists && !S_ISREG(status.st_mode))
        output->stream = fopen(path, "wb");
    else
        output->stream = open_temporary(output, exists ? &status : NULL);
    if (!output->stream)
        fail(EXIT_FILE, "cannot write %s: %m", path);
    return output->stream;
}

void output_files_commit(void)
{
    standard_output_flush();
    /* Every file is safely on disk before the first one replaces anything. */
    for (int i = 0; i < output_count; i++) {
        FILE *stream = outputs[i].stream;
        if (fflush(stream) != 0 || ferror(stream) ||
            (outputs[i].temporary && fsync(fileno(stream)) != 0) || fclose(stream) != 0)
            fail(EXIT_FILE, "cannot write %s: %m", outputs[i].path);
    }
    while (output_count > 0) {
        struct output_file *output = &outputs[output_count - 1];
        if (output->temporary && rename(output->temporary, output->target) != 0)
            fail(EXIT_FILE, "cannot replace %s: %m", output->path);
        output_count--;
        free(output->temporary);
        free(output->target);
    }
}
