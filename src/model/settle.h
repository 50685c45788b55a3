/* Checks that a model, a recipe and a layout go together. */
#pragma once

#include "model/training.h"

/* Checks the rules, and fills in `micro_batches`, `split` and what was left open: `chunks` and
 * `layout.etp` where they are 0. Its errors have no place. */
bool training_settle(Training *training, const Cluster *cluster, Notes *notes, GError **error);
