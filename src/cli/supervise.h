/* Runs work on a second thread, while a libev loop shows its progress and listens for Ctrl-C. */
#pragma once

#include "base/progress.h"

typedef bool WorkFunc(void *data, Progress *progress, GError **error);

/* The work is asked to stop on SIGINT, SIGTERM and SIGHUP. A second signal ends the process. */
bool supervise(WorkFunc *work, void *data, GError **error);

/* A process that a signal stopped exits with this plus its number. */
enum { STATUS_SIGNAL_BASE = 128 };

/* The signal that asked work to stop, or 0. */
int supervise_stop_signal(void);
