/* Memory that is handed out in small pieces and freed all at once. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t room;
    /* All that it has taken from malloc. */
    size_t bytes;
};

/* Zeroed and aligned for any scalar. NULL if memory ran out. */
void *arena_take(struct arena *arena, size_t bytes);
void arena_free(struct arena *arena);
