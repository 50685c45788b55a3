/* What `sweep --out` writes. */
#pragma once

#include "command/out_folder.h"
#include "report/json.h"
#include "sweep/outcome.h"

extern const OutFile sweep_files[];

/* `summary` is what --format json prints. The page is made from it, and changes it. */
bool sweep_folder_write(const char *folder, const SweepOutcome *outcome, json_object *summary,
                        Progress *progress, GError **error);
