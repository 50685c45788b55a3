/* Which files of recorded calls belong to the latest job, told from their first and last lines. */
#pragma once

#include <stdint.h>

#include "base/notes.h"

typedef struct {
    char *path;
    char *process; /* the same for all its parts; NULL where the first line is not one of ours */
    uint32_t part;
} RecordedFile;

/* Of RecordedFile *: those of `paths` that are not of an earlier job, for which there is a note.
 * Each process's parts come together and in order, after the files that are no recordings. */
GPtrArray *recorded_files_choose(const GPtrArray *paths, Notes *notes);
