/*
 * Which kind each layer of a config.json is. The first rule that answers decides. A rule is a
 * letter; or {"names": LIST}, whose item is looked up in the type's names; or conditions with
 * "then" and perhaps "else". One whose keys are absent does not answer. For layer i, from 0:
 *
 *   if: it is set      from: i >= it      before: i < it      until: i <= it, or it is -1
 *   every: it divides i + 1 - offset      in: it lists i + counted_from
 *   flagged: its item i is set            last: i is the last
 */
#pragma once

#include "model/hf/source.h"

/* A letter for each layer; `usual` where no rule answers. Errors go to `source`. The caller frees
 * it. */
char *layer_rules_apply(Source *source, json_object *rules, json_object *names, uint32_t layers,
                        char usual);
