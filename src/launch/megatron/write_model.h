/* A model's layers as Megatron-LM takes them. The rest of a job is in megatron.h. */
#pragma once

#include "model/training.h"

/* Why Megatron's arguments cannot state this model, or NULL. The others need it to be NULL. */
const char *megatron_model_objection(const Training *training);

void megatron_add_model(GString *out, const Training *training);

/* The chunks, and which layers each holds. */
void megatron_add_split(GString *out, const Training *training);

/* How CP exchanges a sequence, by layer where their kinds differ in that. */
void megatron_add_cp_types(GString *out, const Training *training, const Cluster *cluster);
