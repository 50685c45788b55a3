/* The folder that --out names: its files are all replaced, or none is. */
#pragma once

#include <stdio.h>

#include "base/progress.h"

typedef struct {
    const char *name;
    /* Writes need no check. It fails only for a reason of its own. */
    bool (*write)(FILE *out, void *data, GError **error);
} OutFile;

/* Whether the folder could be written, so that long work need not be done in vain. It makes
 * nothing, and is true for NULL. */
bool out_folder_check(const char *folder, GError **error);

/* Writes `files` in their order; they end in one with no name. `progress` may be NULL. */
bool out_folder_write(const char *folder, const OutFile *files, void *data,
                      const Progress *progress, GError **error);
