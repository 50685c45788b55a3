/* The few differences that account for most of the gap between a measurement and its prediction. */
#pragma once

#include "measure/compare/findings.h"

typedef enum {
    CAUSE_COMPUTE,
    CAUSE_COLLECTIVE,
    CAUSE_OVERLAP,
    CAUSE_LATE_RANK,
    CAUSE_IDLE,
    CAUSE_WAITING, /* for other stages or for collectives, as far as the source cannot tell */
    CAUSE_UNEXPLAINED,
    CAUSE_COUNT,
} Cause;

extern const char *const cause_names[CAUSE_COUNT];

typedef struct {
    Cause cause;
    double time_us;   /* measured less predicted, on one rank */
    double share;     /* of all the differences of its kind, whatever their signs */
    bool is_per_step; /* or else over the whole log */
    char *text;
} Difference;

/* Of Difference: those of a step, then those of the whole log, each with the largest first. */
GArray *differences_find(const Findings *findings);
