/* The job that launch files and flags make together, on its platform. */
#pragma once

#include "job/platform.h"
#include "launch/completion.h"

/* `spec` holds the typed flags, and gets the rest. It is an error if a flag is still missing. */
bool launched_job_complete(Completion job, Notes *notes, JobSpec *spec, GError **error);

/* For a spec that was completed. The errors of its plans point to the first file. */
JobSource *launched_job_source(Completion job, JobSpec *spec, Notes *notes, GError **error);
