/* For a model that does not fit: by how much, and the changes that help at the least cost. */
#pragma once

#include "job/outcome.h"

/* It fails only where it is stopped. */
bool memory_advice_add(const JobOutcome *outcome, Progress *progress, Notes *notes, GError **error);
