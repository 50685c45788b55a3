/* The step times of one run of NeMo, in whichever forms its log gives them. */
#pragma once

#include "measure/data/log_text.h"
#include "measure/data/step_log.h"

/* Where a log has several, the first counts. */
typedef enum {
    NEMO_STEPS_MLPERF,
    NEMO_STEPS_LINES, /* of NeMo 2 */
    NEMO_STEPS_BARS,  /* of NeMo 1 */
    NEMO_STEPS_LIST,  /* likewise, but rounded, when the run ends */
    NEMO_STEPS_FORMS,
} NemoStepForm;

typedef struct {
    GArray *reports[NEMO_STEPS_FORMS];
} NemoSteps;

void nemo_steps_init(NemoSteps *steps);
void nemo_steps_clear(NemoSteps *steps);

bool nemo_steps_are_in(const char *line);
bool nemo_steps_have_any(const NemoSteps *steps);

/* Whether the steps count from an earlier number again in this line. */
bool nemo_steps_restart(const NemoSteps *steps, const char *line);

LineKind nemo_steps_take(NemoSteps *steps, const char *line);

/* Moves those after warm-up to the log. NeMo 1 reports the mean of its last `averaged` steps. */
void nemo_steps_move(NemoSteps *steps, uint64_t averaged, Notes *notes, StepLog *log);
