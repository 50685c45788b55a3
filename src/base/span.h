#pragma once

#include <stdint.h>

/* Consecutive items of an array that is held elsewhere. */
typedef struct {
    uint32_t first;
    uint32_t count;
} Span;

static inline uint32_t span_end(Span span)
{
    return span.first + span.count;
}
