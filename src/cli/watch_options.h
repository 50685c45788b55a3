/* The flags of `stepsim watch`. */
#pragma once

#include "command/measured.h"
#include "command/planned_job.h"

typedef struct {
    JobOptions own;

    char *sysfs;
    char *devices;
    double interval_s;
    uint32_t count;
    uint32_t average;
    double lag_share;

    char *collective;
    uint64_t size_bytes;
    uint32_t stage;

    GPtrArray *logs;
    uint32_t ranks;
    double hang_after_s;

    FormatOptions format;
    char *record;
} WatchOptions;

extern const FlagGroup watch_flag_groups[];

/* Refuses a flag that would change nothing. */
bool watch_options_check(const Invocation *invocation, GError **error);
