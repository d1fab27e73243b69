/* Reading files, and replacing them all at once or not at all. "-" is a standard stream. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Keeps a socket or an output file from taking the number of a standard stream that is closed. */
void standard_streams_reserve(void);

/* Fails if anything that was printed could not be written. */
void standard_output_flush(void);

FILE *input_file_open(const char *path);
void input_file_close(FILE *file);

/* How many bytes are left, or -1 if that is not known before they are read. */
int64_t input_file_remaining(FILE *file);

/* Reads up to `size` bytes; fewer means the end of the file. */
size_t input_file_read(FILE *file, const char *path, void *bytes, size_t size);

/* The rest of the file, with a NUL after it, for the caller to free. */
char *input_file_read_all(FILE *file, const char *path, size_t limit, size_t *size);

/* Steps over a UTF-8 byte order mark. */
char *after_byte_order_mark(char *text);

/* A stream whose bytes replace `path` at output_files_commit(). Do not close it. */
FILE *output_file_open(const char *path);
void output_files_commit(void);
void output_files_discard(void);
