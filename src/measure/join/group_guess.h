/* The size and the nodes of a group, where a job's log leaves them to the flags. */
#pragma once

#include "measure/data/call_log.h"
#include "measure/data/hints.h"

/* Fills in what it can, with a note for each guess, and for a size that stays unknown. */
void group_guess_shape(CallGroup *group, const MeasureHints *hints, Notes *notes);
