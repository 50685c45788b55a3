/* The parts of the stand-in for NCCL; stand_in.c has its usage. */
#pragma once

#include "nccl.h"

typedef struct {
    long table;
    long ranks;
    long nodes;
    long gpus;
    long steps;
    long channels;
    long late;
    long late_us;
    long hung;
    long hang_ms;
    long pace;
    long finalize;
} Options;

/* Each returns the status to exit with. */
int job_replay(const Options *options);
int pitfall_replay(const char *name, const Options *options);
