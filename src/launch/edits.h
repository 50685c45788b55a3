/* How to change a launch file from one job to another, in its framework's flags. */
#pragma once

#include "launch/launcher.h"
#include "launch/settings.h"

typedef struct {
    char *set;     /* flags with their values, quoted for a shell; NULL for none */
    char *removed; /* names of flags; likewise */
} Edits;

/* `file` launches the job that the launcher writes as `before`. The caller frees the texts. */
Edits edits_between(const Launcher *launcher, const Settings *file, const char *before,
                    const char *after);
