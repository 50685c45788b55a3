/* What a sweep ranks by. The lowest score wins, and a longer step never has a lower one. */
#pragma once

#include "job/plan.h"

typedef enum { RANK_BY_TIME, RANK_BY_DAYS, RANK_BY_COST } RankBy;
extern const char *const rank_by_names[];

/* The flag, as a table of one field that fills an int. */
extern const Field rank_by_fields[];

/* Of a settled job, if its step took that long. By time it is that of a token, so that batches of
 * different sizes compare; by cost, without a price, it is the GPU hours. */
double score_of(RankBy rank_by, const JobPlan *plan, int64_t step_ns);
