/* Runs work on a second thread, while the caller's own thread is told of its progress. */
#pragma once

#include "base/progress.h"
#include "stepsim.h"

typedef struct {
    StepsimProgressFunc *function; /* with NULL, the work is done on the caller's thread */
    void *data;
} Watcher;

void progress_watch(Progress *progress, Watcher watcher, void (*work)(void *data), void *data);
