/* The counts next to one that does not work. */
#pragma once

#include "job/plan.h"

/* Each is 0 where none was found. */
typedef struct {
    uint32_t below;
    uint32_t above;
} Nearest;

typedef enum {
    COUNT_WORKS,
    COUNT_FAILS,
    COUNT_CANNOT_DIVIDE, /* as was cheap to see */
} CountVerdict;

typedef CountVerdict CountFunc(void *context, uint32_t count);

/* Tries the multiples of `step` up to `most`, and all counts below `step`. It gives up on a side
 * where many fail. */
Nearest nearest_counts(uint32_t count, uint32_t step, uint32_t most, CountFunc *judge,
                       void *context);

typedef CountVerdict JobFunc(void *context, const JobInputs *job);

/* The same for the job on other counts of whole nodes, which its network must hold. */
Nearest nearest_gpus(const JobInputs *job, JobFunc *judge, void *context);

/* Appends " --FLAG A or B", after `joint`; false, and nothing, where there is neither. */
bool nearest_append(GString *text, const char *joint, const char *flag, Nearest nearest);

/* Where `error` is that the job's GPUs or batch do not divide, adds the GPUs on which both do. */
void nearest_extend_error(const JobInputs *job, GError **error);
