/* Lays a model's blocks out over the stages, with its parameter traffic and its optimizer. */
#pragma once

#include "model/stage_load.h"

Workload *workload_from_model(const Training *training, const Blocks *blocks,
                              const Cluster *cluster);

/* Figures of that workload, for a caller that does not need its rows. */
uint64_t model_pp_bytes(const Training *training);
bool model_chunk_is_one_bucket(const Training *training, uint32_t position);

/* Elsewhere, how many of a stretch's blocks share a bucket. Its last bucket may have fewer. */
uint32_t model_bucket_blocks(const Training *training, const Stretch *stretch);
