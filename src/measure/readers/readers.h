/* The table of formats. */
#pragma once

#include "base/text_reader.h"
#include "measure/data/measurements.h"

/* Finds a file's formats by its content, and adds what it holds. */
bool readers_read(TextReader *text, const MeasureHints *hints, Notes *notes,
                  Measurements *measurements, GError **error);
