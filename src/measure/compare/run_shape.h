/* The model of a row in a table of runs: by name, as a config.json, or in columns of its own. */
#pragma once

#include "measure/compare/run_cells.h"
#include "model/shape.h"

/* The shape comes back settled. */
bool run_shape_read(const TableRow *row, Notes *notes, ModelShape *shape, GError **error);
