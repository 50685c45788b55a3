/*
 * The calls that have not ended, in a fixed array. A handle is an index and a generation, so one
 * that NCCL keeps too long names nothing. Any thread may call these, and none of them waits.
 */
#pragma once

#include "recorder/ring.h"

enum { POOL_CALLS = 1 << 14 };

/* 0 names no call. The lowest two bits are 0, for the caller's use. */
typedef uintptr_t CallHandle;

typedef struct {
    _Atomic uint64_t state; /* see pool.c */
    _Atomic uint64_t start_ticks;
    _Atomic uint64_t end_ticks;
    _Atomic uint64_t seen_ticks;
    _Atomic uint64_t seen_ns;
    Call call; /* fixed while the slot is open */
} Slot;

/* It starts zeroed. */
typedef struct {
    _Atomic uint64_t next;
    _Atomic uint64_t evicted;
    _Atomic uint64_t stray_reports;
    Slot slots[POOL_CALLS];
    Ring ended;
} Pool;

/* A full pool pushes out an old call that has not started, or else this one. */
CallHandle pool_open(Pool *pool, const Call *call);

/* False if the call is gone. */
bool pool_start_channel(Pool *pool, CallHandle handle, uint64_t ticks);

/* The last channel moves the call to the ring. */
void pool_end_channel(Pool *pool, CallHandle handle, uint64_t ticks);

/* An open call as it was at one moment. */
typedef struct {
    Call call;
    uint64_t version;     /* changes when a channel ends, or the first starts; never 0 */
    bool may_be_complete; /* its number of channels is unknown, and all that started have ended */
} OpenCall;

/* False if the slot holds none. */
bool pool_look(Pool *pool, size_t index, OpenCall *open);

typedef enum {
    CLOSE_AS_OVER,       /* the GPU is past it */
    CLOSE_AS_UNREPORTED, /* nothing is known of it */
    CLOSE_AS_UNFINISHED,
} Closing;

/* Moves the call to the ring, unless it has changed since that version. */
bool pool_close(Pool *pool, size_t index, uint64_t version, Closing closing);
