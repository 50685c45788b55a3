/* Runs a call with its progress on the terminal, and has Ctrl-C stop it. */
#pragma once

#include "stepsim.h"

/* The work is asked to stop on SIGINT, SIGTERM and SIGHUP. Another signal, over half a second
 * later, ends the process. */
StepsimStatus supervise(StepsimCall *call);

/* A process that a signal stopped exits with this plus its number. */
enum { STATUS_SIGNAL_BASE = 128 };

/* The signal that asked work to stop, or 0. */
int supervise_stop_signal(void);
