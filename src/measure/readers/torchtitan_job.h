/* A job from what torchtitan's log shows, through the vocabulary of its files. */
#pragma once

#include "measure/data/step_log.h"

/* `shown` is from its lines. `config` is the JSON that it may have printed, or NULL. */
void titan_job_state(const Settings *shown, const Settings *config, Notes *notes, StepLog *log);
