/* What the examples share: sample data, timing and the report. */
#pragma once

#include <stdbool.h>
#include <tensord.h>

/* These end the program with a message if they fail. */
tensord *example_connect(void);
void *example_alloc(tensord *td, size_t size);
void example_check(tensord *td, tensord_status status);

/* The same sequence on every run. */
uint32_t example_random(void);

/* `while (example_next_frame())` runs for about half a second, and times each turn. */
bool example_next_frame(void);

/* Prints the line, closes `td`, and returns the exit status. */
int example_report(tensord *td, const char *program, const char *tensor, size_t wrong);
