/* PyTorch's Flight Recorder: one rank's latest collectives, dumped as JSON or as a pickle. */
#pragma once

#include "measure/readers/reader.h"

#define FLIGHT_RECORDER_FORMAT "flight-recorder"

bool flight_recorder_read_pickle(const Reading *reading, ByteSource *source, GError **error);
