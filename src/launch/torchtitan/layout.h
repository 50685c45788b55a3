/* torchtitan's mesh, pipeline and batch. */
#pragma once

#include "launch/translation.h"
#include "step/options.h"

void titan_describe_layout(Translation *from);

/* torchtitan's name for a schedule with that many chunks a stage; NULL where it has none. */
const char *titan_schedule_name(ScheduleId schedule, uint32_t chunks);

/* What it runs beside compute, as a bit for each Overlap. */
int titan_overlap(ScheduleId schedule, bool has_async_tp);
