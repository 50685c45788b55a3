/* Settles how a file is run, from the flags, then its header, then defaults, which get a note. */
#pragma once

#include "job/spec.h"
#include "workload/from_file.h"

bool file_is_forward_only(const WorkloadFile *file);
bool file_has_experts(const WorkloadFile *file);
bool file_has_all_gathers(const WorkloadFile *file);

/* Writes what it settles to the plan's `settings`. Its errors have no place. */
bool file_plan_settle(const WorkloadFile *file, const Folding *folding,
                      const Allocation *allocation, JobSpec *settings, Notes *notes, FilePlan *plan,
                      GError **error);
