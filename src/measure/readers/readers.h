/* The table of formats. */
#pragma once

#include "base/text_reader.h"
#include "measure/data/measurements.h"

/* Finds a file's formats by its content, and adds what it holds. */
bool readers_read(TextReader *text, const MeasureHints *hints, Notes *notes,
                  Measurements *measurements, GError **error);

/* Likewise for a pickle, which is no text. */
bool readers_read_pickle(ByteSource *source, const MeasureHints *hints, Notes *notes,
                         Measurements *measurements, GError **error);
