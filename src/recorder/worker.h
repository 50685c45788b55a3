/* The thread that does all the writing. */
#pragma once

#include "recorder/recorder.h"

bool worker_start(Recorder *recorder);

/* Has everything written, and waits a bounded time for that. Not for the callbacks of events. */
void worker_flush(Recorder *recorder);
