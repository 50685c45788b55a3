/* Reads logs of nccl-tests and rccl-tests, of any release, with one test or several. */
#pragma once

#include "base/text_reader.h"
#include "measure/measurements.h"

/* Adds a series for each collective and shape. READ_END where the text holds no table. */
ReadStatus nccl_tests_read(TextReader *reader, const MeasureHints *hints, Notes *notes,
                           Measurements *measurements, GError **error);
