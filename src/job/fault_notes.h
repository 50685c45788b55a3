/* Tells the user which of the generator's known faults a file has, with the time at stake. */
#pragma once

#include "job/job.h"
#include "workload/translate.h"

/* The job must have its result. */
void fault_notes_add(const Job *job, const FilePlan *plan);
