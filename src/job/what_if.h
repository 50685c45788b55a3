/* Simulates a job again with one thing changed at a time, and ranks the gains. */
#pragma once

#include "job/outcome.h"

enum { WHAT_IF_TEXT_BYTES = 64 };

typedef struct {
    char key[WHAT_IF_TEXT_BYTES];   /* free_tp */
    char label[WHAT_IF_TEXT_BYTES]; /* for people */
    /* The flag and value that, after the job's own, make `run` give the same step. Both are empty
     * for a change that takes flags away. */
    char flag[WHAT_IF_TEXT_BYTES];
    char value[WHAT_IF_TEXT_BYTES];
    int64_t step_ns;
    bool fits; /* true for a file */
} WhatIf;

/* The step on a full fat tree with adaptive routing, alone, with the same NICs and rank order. */
bool what_if_full_fat_tree(const JobPlan *plan, Progress *progress, int64_t *step_ns,
                           GError **error);

/* Of WhatIf, the shortest step first. */
GArray *what_ifs_simulate(const JobOutcome *outcome, Progress *progress, Notes *notes,
                          GError **error);
