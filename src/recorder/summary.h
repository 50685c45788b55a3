/* What the worker says through NCCL's logger: times by collective and size, and what was lost. */
#pragma once

#include "recorder/format.h"
#include "recorder/nccl_abi.h"
#include "recorder/settings.h"

#define SUMMARY_SAY(logger, level, ...)                                                            \
    (logger)(level, NCCL_SUBSYSTEM_INIT | NCCL_SUBSYSTEM_PROFILE, "stepsim", 0,                    \
             "stepsim: " __VA_ARGS__)

enum { SUMMARY_SIZES = 64 };

typedef struct {
    uint64_t calls;
    uint64_t timed_calls;
    uint64_t most_bytes;
    uint64_t least_bytes;
    uint64_t total_ns;
    uint64_t least_ns;
    uint64_t most_ns;
} SummaryRow;

/* It starts zeroed. */
typedef struct {
    SummaryRow rows[FUNC_OTHER + 1][SUMMARY_SIZES]; /* by the highest bit of the size */
} Summary;

void summary_add(Summary *summary, const Settings *settings, const Call *call);

/* And starts it anew. */
void summary_say(Summary *summary, NcclLogger *logger);

void summary_say_lost(const uint64_t lost[LOST_KINDS], NcclLogger *logger);
