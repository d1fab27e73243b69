/* Arithmetic on sizes and counts. */
#pragma once

#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t product_between(const int64_t *sizes, int first, int end)
{
    int64_t product = 1;
    for (int i = first; i < end; i++)
        product *= sizes[i];
    return product;
}
