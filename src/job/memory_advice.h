/* For a model that does not fit: by how much, and which single changes would help. */
#pragma once

#include "job/outcome.h"

void memory_advice_add(const JobOutcome *outcome, Notes *notes);
