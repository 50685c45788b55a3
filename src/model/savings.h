/* The few values of the memory controls that are worth trying on a job, where its stack has them.
 */
#pragma once

#include "model/training.h"

enum { MOST_MODULE_SETS = 3 };

/* A bit for each Module that the model's layers have. */
unsigned savings_modules_of(const Training *training, const Cluster *cluster);

/* Values of --recompute-modules, each of which holds the one before it. Returns their count. */
uint32_t savings_module_sets(const Training *training, const Cluster *cluster,
                             unsigned sets[MOST_MODULE_SETS]);

/* Whether plain --recompute selective frees much. Of flash attention alone it frees next to
 * nothing. */
bool savings_has_plain_selective(const Training *training);

/* A value of --loss-chunks; 1 for none. */
uint32_t savings_loss_chunks(const Training *training);

typedef bool LayersFit(void *context, uint32_t recomputed_layers);

/* The least --recompute-layers that fits, where all layers do and none does not; 0 for all. */
uint32_t savings_fewest_layers(uint32_t longest_chunk, LayersFit *fits, void *context);

/* For that; 1 where the stack recomputes all layers or none. */
uint32_t savings_longest_chunk(const Training *training);
