/* The STEPSIM_RECORD_* variables; docs/record.md lists them. */
#pragma once

#include <limits.h>

#include "recorder/call.h"

enum { COMPLAINT_BYTES = 1024 };

typedef struct {
    char folder[PATH_MAX]; /* absolute, or empty for no files */
    char job[NAME_BYTES];
    uint64_t interval_ms;
    uint64_t max_mb;
    uint64_t summary_s;
    uint64_t gpu_times;
    uint64_t gpu_khz;
    char complaint[COMPLAINT_BYTES]; /* of the values that were not used, or empty */
} Settings;

/* `settings` starts zeroed. */
void settings_read(Settings *settings);

uint64_t settings_gpu_ns(const Settings *settings, uint64_t ticks);
