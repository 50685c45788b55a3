/* Megatron Core's configuration objects, which NeMo and Megatron-Bridge both fill in. */
#pragma once

#include "launch/nemo/renaming.h"

/* Takes what is left of the sections `model`, `ddp` and `optimizer`, and adds Core's defaults. */
void core_config_rename(Renaming *renaming);

/* fp32, bf16, fp16 or fp8, for a key with a value such as torch.bfloat16, bf16-mixed or 32. */
const char *core_config_given_type(Translation *from, const char *key, const char *fallback);

/* States which matrices get LoRA's adapters, from a list of modules. */
void core_config_state_lora_targets(Translation *from, const char *key, const char *fallback);
