/* The loop of `stepsim watch`: timers, keys and signals in; a screen or lines out. */
#pragma once

#include "command/command.h"
#include "watch/watch.h"

typedef struct {
    Format format;  /* a table is a screen, where the terminal allows */
    uint32_t count; /* of intervals; 0 for no end */
    /* Its members go into the first JSON line. */
    json_object *preamble;
} LoopOptions;

/* Runs to the last interval, a key, a signal or an error, and finishes the recording. It prints and
 * removes the notes that come up on the way. `stop_signal` is 0 unless a signal ended it. */
bool watch_loop_run(Watch *watch, const LoopOptions *options, int *stop_signal, GError **error);
