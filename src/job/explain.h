/* A simulation for people: with advice where the model does not fit, and the causes asked for. */
#pragma once

#include "job/outcome.h"

typedef struct {
    bool finds_critical_path;
    bool tries_changes;
} Questions;

extern const Field question_fields[];

/* As job_simulate(), which it starts with. */
JobOutcome *job_explain(const JobPlan *plan, Questions questions, Progress *progress, Notes *notes,
                        GError **error);
