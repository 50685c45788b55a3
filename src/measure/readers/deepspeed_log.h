/* DeepSpeed's lines of one run, alone or among those of Hugging Face's Trainer. */
#pragma once

#include "launch/translation.h"
#include "measure/readers/printed_json.h"
#include "measure/readers/reader.h"

#define DEEPSPEED_OPENING "DeepSpeedEngine configuration:"

/* Starts zeroed. */
typedef struct {
    Settings *dump; /* by the keys of its JSON; NULL until there is one */
    PrintedJson json;
    GArray *rates; /* of double: samples a second, after warm-up */
    GArray *steps_us;
    uint64_t last_step;
    double memory_gib;
} DeepSpeedLog;

/* Whether the line opens a run other than the one that has reported. */
bool deepspeed_log_restarts(const DeepSpeedLog *run, const char *line);

LineKind deepspeed_log_take(DeepSpeedLog *run, const Reading *reading, const char *line);

/* Adds its job and its memory, and its times where `log` has none. */
void deepspeed_log_describe(DeepSpeedLog *run, const Reading *reading, StepLog *log);

void deepspeed_log_clear(DeepSpeedLog *run);
