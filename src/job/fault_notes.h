/* Tells the user which of the generator's known faults a file has, with the time at stake. */
#pragma once

#include "job/outcome.h"

void fault_notes_add(const JobOutcome *outcome, Notes *notes);
