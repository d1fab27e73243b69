#pragma once

#include <stdio.h>

/* For one command, or for tensorctl as a whole if `command` is NULL. */
void print_help(FILE *stream, const char *command);
