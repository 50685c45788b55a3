/* How far to trust a prediction, by what configs/evidence.ini says of the measured runs. */
#pragma once

#include "job/plan.h"

/* The share of real runs that a range is meant to hold. */
#define RANGE_SHARE 0.8

/* Factors of the predicted step. */
typedef struct {
    double low;
    double high;
} Range;

/* Of a model's plan, as are the rest. */
Range trust_range(const JobPlan *plan);

/* Each way in which it lies outside the measured runs, as a short phrase. */
GPtrArray *trust_beyond_evidence(const JobPlan *plan);

/* Those phrases as a sentence to go beside the range, or NULL if there are none. */
char *trust_caveat_of(const GPtrArray *phrases);
char *trust_range_caveat(const JobPlan *plan);

/* Two layouts of one job whose predictions differ by less than this share may come out either way.
 */
double trust_tie_share(void);

/* What `calibrate` found for a stack. */
typedef struct {
    uint32_t runs;
    double mean_error;
    bool is_checked; /* that error is of runs that the fit did not see */
} Calibrated;

/* The stack's `calibrated_error` after that. */
double trust_calibrated_error(Calibrated calibrated);
