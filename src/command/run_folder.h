/* What `run --out` writes. */
#pragma once

#include "command/out_folder.h"
#include "job/outcome.h"
#include "report/json.h"

typedef struct {
    char *path; /* NULL without --out */
    uint64_t trace_bytes;
} RunFolder;

extern const Field run_folder_fields[];

extern const OutFile run_files[];

/* `summary` is what --format json prints. The page is made from it, and changes it. */
bool run_folder_write(const RunFolder *folder, const JobOutcome *outcome, json_object *summary,
                      Progress *progress, Notes *notes, GError **error);
