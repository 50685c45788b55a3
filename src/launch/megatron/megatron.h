/* Megatron-LM's vocabulary, for its launch files and its logs, and for the frameworks built on it.
 */
#pragma once

#include "launch/translation.h"

/* Keys are named as its flags are, with underscores, or as its dump of arguments has them. An
 * absent one takes Megatron's default. Without num_layers and hidden_size, no key of the model is
 * stated. */
void megatron_describe(Translation *from);

/* Only the GPUs, the layout and the batch, of settings that may be a fragment. */
void megatron_describe_sizes(Translation *from);

/* A value as Python prints it, such as ['mlp', 'moe'] or (127, 0), as the text of a setting. The
 * caller frees it. */
char *megatron_plain_value(const char *printed);
