/* The folder that --out names: its files are all replaced, or none is. */
#pragma once

#include <stdio.h>

#include "base/progress.h"
#include "command/file_kind.h"

typedef struct {
    const char *name;
    FileKind kind;
    /* Writes need no check. It fails only for a reason of its own. */
    bool (*write)(FILE *out, void *data, GError **error);
} OutFile;

/* Whether the folder could be written, so that long work need not be done in vain. It makes
 * nothing. */
bool out_folder_check(const char *folder, GError **error);

bool out_folder_has_any(const char *folder, const OutFile *files);

/* Writes `files` in their order; they end in one with no name. `progress` may be NULL. */
bool out_folder_write(const char *folder, const OutFile *files, void *data, Progress *progress,
                      GError **error);
