/* Whatever a user measured, from files and folders, with each format found by its content. */
#pragma once

#include "base/progress.h"
#include "measure/data/measurements.h"

/* In a folder, files that cannot be read are skipped with a note. */
Measurements *measurements_load(const char *const *paths, const MeasureHints *hints,
                                Progress *progress, Notes *notes, GError **error);
