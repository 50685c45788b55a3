/* The entries of configs/model_types.json. */
#pragma once

#include "base/json_text.h"

JsonText *model_types_read(void);

/* A type's entry, merged over the parts that it is like; NULL for an unknown name. Objects merge by
 * key, and lists join. The caller releases it. */
json_object *model_type_find(const JsonText *types, const char *name);

/* "a, b or c": the types that can be simulated, but for those that only nest in another. */
char *model_types_join(const JsonText *types);
