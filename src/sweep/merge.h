/* Joins the JSON files of a sweep's shards. */
#pragma once

#include "sweep/outcome.h"

/* One file. Its ranking is not yet settled. */
SweepOutcome *sweep_outcome_read(TextReader *reader, Notes *notes, GError **error);

/* `paths` ends in NULL, and must hold each shard once. */
SweepOutcome *sweep_merge(char *const *paths, Progress *progress, Notes *notes, GError **error);
