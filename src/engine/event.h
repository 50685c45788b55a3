/* What an observer of the engine is told. Each event is told as it ends. */
#pragma once

#include "engine/op.h"

typedef enum {
    EVENT_ROUTINE,  /* from the end of any wait with which it opens */
    EVENT_RECEIVED, /* a wait for a message, whose data was ready from `ready_ns` on */
    EVENT_BARRIER,  /* a wait there, which `other_rank` ended */
    EVENT_MESSAGE,  /* the transfer of one, from `other_rank` */
    /* The rest are told only without shortcuts. */
    EVENT_COMPUTE,
    EVENT_QUEUED,   /* a transfer joins its stream */
    EVENT_MET,      /* it can start, since `other_rank`, the last, has come to it too */
    EVENT_TRANSFER, /* from the head of its stream to its end */
    EVENT_WAITED,   /* for the transfer that has just been told */
} EventKind;

typedef struct {
    EventKind kind;
    uint32_t rank;
    const Op *op; /* NULL for a routine and a barrier */
    int64_t start_ns;
    int64_t end_ns;
    int64_t ready_ns;
    uint32_t other_rank;
} Event;

typedef struct {
    void (*tell)(void *context, const Event *event);
    void *context;
} Observer;
