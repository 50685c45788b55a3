/* Builds a whole pipeline from a file, which describes one stage. */
#pragma once

#include "workload/fold.h"
#include "workload/translate.h"

/* The result borrows from `file` and `folding`. Its errors have no place. */
Workload *workload_from_file(const WorkloadFile *file, const Folding *folding, const FilePlan *plan,
                             GError **error);
