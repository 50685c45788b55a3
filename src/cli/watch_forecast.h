/* What `stepsim watch` expects: of the job that its flags give, or that a followed log states. */
#pragma once

#include "cli/watch_options.h"
#include "watch/watch.h"

/* Starts zeroed, but for the invocation. It must not move. */
typedef struct {
    const Invocation *invocation;
    PlannedJob job;      /* it has only its platform, unless it has a source */
    Run *logged;         /* the job of a log; may be NULL, like the next three */
    JobOutcome *outcome; /* of either */
    Expectation *expectation;
    Watch *watch; /* which is told when the expectation changes */
} Forecast;

void forecast_clear(void *state);

/* Simulates what the flags give. */
bool forecast_make(Forecast *forecast, Progress *progress, GError **error);

StepPredictor forecast_predict_step;
