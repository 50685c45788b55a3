/* Lays a model's blocks out over the stages, with its parameter traffic and its optimizer. */
#pragma once

#include "model/stage_load.h"

Workload *workload_from_model(const Training *training, const Blocks *blocks,
                              const Cluster *cluster);
