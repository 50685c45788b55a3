/* What `run --out` writes. */
#pragma once

#include "job/job.h"
#include "report/json.h"

typedef struct {
    char *path; /* NULL without --out */
    uint64_t trace_bytes;
} RunFolder;

extern const Field run_folder_fields[];

/* `summary` is what --format json prints. The page is made from it, and changes it. */
bool run_folder_write(const RunFolder *folder, const Job *job, json_object *summary,
                      GError **error);
