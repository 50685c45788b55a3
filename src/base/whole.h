/* Arithmetic of whole numbers. */
#pragma once

#include <stdint.h>

/* Rounded up: the parts of size `each` that hold `count`. */
static inline uint32_t divide_up(uint32_t count, uint32_t each)
{
    return count / each + (count % each != 0);
}

/* The greatest. */
static inline uint32_t common_divisor(uint32_t a, uint32_t b)
{
    while (b > 0) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
