/* For the files that look inside a rank. */
#pragma once

#include <glib.h>

#include "engine/rank.h"

enum { FIRST_CAPACITY = 8 };

static inline unsigned lowest_stream(uint32_t streams)
{
    return (unsigned)__builtin_ctz(streams);
}

static inline const Transfer *head_of(const Stream *stream)
{
    return &stream->ring[stream->finished & (stream->capacity - 1)];
}

static inline void push(Stream *stream, Transfer transfer)
{
    if (G_UNLIKELY(stream->pending == stream->capacity)) {
        uint32_t capacity = MAX(2 * stream->capacity, FIRST_CAPACITY);
        stream->ring = g_renew(Transfer, stream->ring, capacity);
        /* With a copy in the new half, every index finds its transfer under the wider mask. */
        for (uint32_t i = 0; i < stream->capacity; i++)
            stream->ring[stream->capacity + i] = stream->ring[i];
        stream->capacity = capacity;
    }
    stream->ring[(stream->finished + stream->pending++) & (stream->capacity - 1)] = transfer;
}

static inline bool slows_compute(const Rank *rank, const Op *op)
{
    return op->footprint.sms + op->footprint.hbm > 0 && rank->most_loss > 0;
}
