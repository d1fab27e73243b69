#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Quick rather than strong: every table that uses it is small and bounded. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    const unsigned char *next = bytes;
    for (; length >= sizeof hash; length -= sizeof hash, next += sizeof hash) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        hash = (hash ^ (hash >> 32) ^ word) * multiplier;
    }
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ next[i]) * multiplier;
    return hash ^ (hash >> 32);
}
