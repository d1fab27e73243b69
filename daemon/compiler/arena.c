#include "daemon/compiler/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 4096,
};

struct arena_chunk {
    struct arena_chunk *previous;
    max_align_t memory[];
};

void *arena_take(struct arena *arena, size_t bytes)
{
    const size_t alignment = _Alignof(max_align_t);
    bytes = (bytes + alignment - 1) / alignment * alignment;
    if (!arena->chunks || bytes > arena->room) {
        size_t room = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        struct arena_chunk *chunk = malloc(sizeof *chunk + room);
        if (!chunk)
            return NULL;
        chunk->previous = arena->chunks;
        *arena = (struct arena){chunk, (char *)chunk->memory, room, arena->bytes + room};
    }
    void *piece = memset(arena->next, 0, bytes);
    arena->next += bytes;
    arena->room -= bytes;
    return piece;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    *arena = (struct arena){0};
}
