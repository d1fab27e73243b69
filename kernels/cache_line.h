/* The unit of prefetches and of stores that go past the cache, in bytes. */
#pragma once

enum {
    CACHE_LINE = 64,
};
