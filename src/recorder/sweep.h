/* Closes the open calls whose reports will never come. A call that hangs is left open. */
#pragma once

#include "recorder/recorder.h"

/* It starts zeroed. */
typedef struct {
    struct {
        uint64_t version;
        uint64_t since_ns;
        bool was_over;
    } slots[POOL_CALLS];
    bool was_gpu_busy;
} Sweep;

/* True if any slot has changed since the last time. */
bool sweep_pool(Sweep *sweep, Recorder *recorder);
