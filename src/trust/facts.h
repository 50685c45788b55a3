/* What a job has that could make measured runs a poor guide to it. */
#pragma once

#include "job/plan.h"

typedef struct {
    const char *key;    /* in configs/evidence.ini */
    const char *before; /* and after the value, in a phrase for people */
    const char *after;
    char word[64]; /* "" where it is a number */
    double number;
} Fact;

/* Of a model's plan, as an array of Fact. */
GArray *facts_of(const JobPlan *plan);

JobKind job_kind_of(const Training *training);
