/* A fixed queue of the calls that are over. Any thread adds, one takes, and none ever waits. */
#pragma once

#include "recorder/call.h"

enum { RING_CALLS = 1 << 15 };

typedef struct {
    /* Twice the laps that it has been through, plus one while it holds a call. */
    _Atomic uint64_t turn;
    Call call;
} RingCell;

/* It starts zeroed. */
typedef struct {
    _Atomic uint64_t added;
    _Atomic uint64_t dropped;
    RingCell cells[RING_CALLS];
    uint64_t taken;
} Ring;

/* A full ring drops the call, and counts it. */
void ring_add(Ring *ring, const Call *call);

bool ring_take(Ring *ring, Call *call);

/* For the thread that takes. */
uint64_t ring_length(const Ring *ring);
