/* Writes a model's job as a SimAI workload file. */
#pragma once

#include <stdio.h>

#include "model/stage_load.h"
#include "step/options.h"

/* The notes say what the format cannot hold. It fails, before writing, past the limits of a file.
 */
bool export_write(FILE *out, const Training *training, const Blocks *blocks, const Comm *comm,
                  const StepOptions *step, Notes *notes, GError **error);
