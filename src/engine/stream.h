/* A rank's queue of transfers. */
#pragma once

#include <glib.h>

#include "engine/op.h"

typedef struct {
    const Op *op;
    int64_t queued_ns;
} Transfer;

/* Runs its transfers one at a time, in order. */
typedef struct {
    Transfer *ring;
    uint32_t capacity; /* a power of two */
    uint32_t pending;
    uint32_t finished; /* also the ring index of the head, modulo the capacity */
    bool holds_link;   /* the head is past its latency */
    int64_t began_ns;
    int64_t due_ns;
} Stream;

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
