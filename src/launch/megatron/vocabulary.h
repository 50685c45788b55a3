/* What the parts of megatron_describe() share. They call an argument as Megatron's dump does. */
#pragma once

#include "launch/translation.h"

/* The name under which the settings have that argument: its own, a flag's, or an older one. */
const char *megatron_key(Translation *from, const char *name);

/* given_text() and given_count() of that key. A text is NULL too where it is empty or false. */
const char *megatron_text(Translation *from, const char *name);
uint64_t megatron_count(Translation *from, const char *name, uint64_t fallback);

/* A switch, which a flag such as --no-NAME or --disable-NAME may turn off. */
bool megatron_is_on(Translation *from, const char *name, bool fallback);

/* Whether the value is one of `words`, which have bars between them. What Python prints before it,
 * as in torch.bfloat16, does not count. */
bool megatron_is(Translation *from, const char *name, const char *words);

/* Names, as not modelled, a switch that is off while the simulation has it on. */
void megatron_state_off(Translation *from, const char *name);

/* Whether the job runs on the layers that came before Megatron Core, as Megatron-DeepSpeed does. */
bool megatron_is_legacy(Translation *from);

/* Writes out the repeats of a layout or a list, such as Et*2|(tt|)*3 or [0]*3+[1]*58, and leaves
 * only letters, digits and bars. NULL where it is malformed or too long. The caller frees it. */
char *megatron_expand(const char *pattern);

/* The model's layers, as far as the rest of the job depends on them. */
typedef struct {
    GString *mixers; /* letters of a layer_pattern; empty where the layers are not known */
    GString *mlps;
    GString *chunks;     /* a hybrid's own split, as Megatron's layouts are written: tt|ttt */
    uint32_t sublayers;  /* how many of Megatron's layers make one here: 2 in some hybrids */
    uint32_t mtp_layers; /* those of a hybrid's pattern */
} MegatronLayers;

void megatron_read_layers(Translation *from, MegatronLayers *layers);
void megatron_layers_clear(MegatronLayers *layers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MegatronLayers, megatron_layers_clear)

/* Routed experts of a layer; 0 for a dense model. */
uint64_t megatron_experts(Translation *from);

/* In this order: each may use what those before it have stated. */
void megatron_state_model(Translation *from, const MegatronLayers *layers);
void megatron_state_layout(Translation *from, const MegatronLayers *layers);
void megatron_state_recipe(Translation *from, const MegatronLayers *layers);
void megatron_sort_rest(Translation *from);
