/*
 * The order of a model's layers as text: a letter for each layer's mixer, a slash, and one for each
 * MLP. `-` is an absent part. A letter or a (group) may have a count, and the last may have a `*`,
 * which repeats it until the layers end: (WWWA)* and D3S*.
 */
#pragma once

#include "model/shape.h"

/* Makes `shape->list` from its pattern, or else from the keys that imply one. */
bool layer_pattern_expand(ModelShape *shape, GError **error);

/* Of a settled shape, with a letter for each layer. The caller frees it. */
char *layer_pattern_spell_out(const ModelShape *shape);

/* For people: "12 with attention, 36 with gated DeltaNet, 48 with experts". The caller frees it. */
char *layer_pattern_describe(const ModelShape *shape);

/* Sets the pattern, as short as it can, from halves that are spelled out. It is left empty where
 * the other keys imply the same. */
bool layer_pattern_set(ModelShape *shape, const char *mixers, const char *mlps, GError **error);

/* How many layers with a dense MLP come first. */
uint32_t layer_pattern_leading_dense(const ModelShape *shape);
