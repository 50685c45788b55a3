#include "recorder/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recorder/format.h"
#include "recorder/system.h"

enum { NCCL_KHZ = 1000000, RCCL_KHZ = 100000, MOST_DIGITS = 18 };

typedef struct {
    const char *variable;
    uint64_t *value;
    uint64_t least;
    uint64_t most;
    uint64_t fallback;
} Number;

static void read_number(Settings *settings, const Number *number)
{
    const char *text = getenv(number->variable);
    *number->value = number->fallback;
    if (!text || !*text)
        return;
    size_t digits = strspn(text, "0123456789");
    uint64_t value = strtoull(text, NULL, 10);
    if (!text[digits] && digits <= MOST_DIGITS && value >= number->least && value <= number->most) {
        *number->value = value;
        return;
    }
    char shown[WORD_BYTES];
    word_copy(shown, sizeof shown, text);
    size_t used = strlen(settings->complaint);
    snprintf(settings->complaint + used, sizeof settings->complaint - used,
             "%s%s is '%s'; expected a whole number from %" PRIu64 " to %" PRIu64 ", so %" PRIu64
             " is used.",
             used ? " " : "", number->variable, shown, number->least, number->most,
             number->fallback);
}

/* The job may change its working folder later. */
static void read_folder(Settings *settings)
{
    const char *folder = getenv(RECORD_DIR_VARIABLE);
    char here[PATH_MAX] = "";
    if (!folder || !*folder || (*folder != '/' && !getcwd(here, sizeof here)) ||
        snprintf(settings->folder, sizeof settings->folder, "%s%s%s", here, *here ? "/" : "",
                 folder) >= (int)sizeof settings->folder) {
        settings->folder[0] = '\0';
        snprintf(settings->complaint, sizeof settings->complaint,
                 RECORD_DIR_VARIABLE " names no folder, so no file is written.");
    }
}

void settings_read(Settings *settings)
{
    const Number numbers[] = {
        {"STEPSIM_RECORD_INTERVAL_MS", &settings->interval_ms, 10, 60000, 1000},
        {"STEPSIM_RECORD_MAX_MB", &settings->max_mb, 1, 1000000, 64},
        {"STEPSIM_RECORD_SUMMARY_S", &settings->summary_s, 0, 1000000, 300},
        {"STEPSIM_RECORD_GPU_TIMES", &settings->gpu_times, 0, 1, 1},
        {"STEPSIM_RECORD_GPU_KHZ", &settings->gpu_khz, 1000, 10000000,
         system_has_library("librccl.so") ? RCCL_KHZ : NCCL_KHZ},
    };
    read_folder(settings);
    word_copy(settings->job, sizeof settings->job, getenv(RECORD_JOB_VARIABLE));
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        read_number(settings, &numbers[i]);
}

uint64_t settings_gpu_ns(const Settings *settings, uint64_t ticks)
{
    uint64_t khz = settings->gpu_khz;
    return ticks / khz * NS_PER_MS + ticks % khz * NS_PER_MS / khz;
}
