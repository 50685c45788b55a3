/* All that the callbacks and the worker share. There is one in a process, and it is never freed. */
#pragma once

#include "recorder/nccl_abi.h"
#include "recorder/pool.h"
#include "recorder/settings.h"

typedef struct {
    Settings settings;
    _Atomic(NcclLogger *) logger;
    /* NCCL, and so its logger, may be unloaded once this is 0. */
    _Atomic uint64_t live_comms;
    _Atomic uint64_t made_comms;
    _Atomic uint64_t lost_comms;
    _Atomic(Communicator *) new_comms; /* a list that the worker takes over */
    _Atomic uint64_t groups;
    _Atomic uint64_t flushes_asked;
    _Atomic uint64_t flushes_done;
    atomic_bool is_worker_stuck;
    atomic_bool is_exiting;
    Pool pool;
} Recorder;
