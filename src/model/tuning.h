/* What fine-tuning makes of a list of operators: frozen weights, adapters, and less to keep. */
#pragma once

#include "model/operators.h"

/* `takes_adapters` for a layer of the language model. `is_first` where no trainable weight comes
 * before the list under LoRA, so that no gradient passes through it. */
void tuning_apply(Operators *ops, bool takes_adapters, bool is_first);
