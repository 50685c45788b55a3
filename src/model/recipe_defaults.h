/* What a recipe leaves to its stack and to the hardware, and what those cannot do. */
#pragma once

#include "model/training.h"

/* Such a GPU has no bf16, FlashAttention or grouped products. */
bool gpu_is_before_ampere(const Gpu *gpu);

/* The precision and the attention, where they are unset. */
void recipe_default_kernels(Recipe *recipe, const Gpu *gpu);

/* All that does not depend on the count of GPUs. Its errors, like the next one's, have no place. */
bool recipe_settle(Training *training, const Cluster *cluster, Notes *notes, GError **error);

/* The rest, once the layout is settled. */
bool recipe_settle_groups(Training *training, const Cluster *cluster, Notes *notes, GError **error);
