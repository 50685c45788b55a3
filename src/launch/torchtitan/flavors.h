/* torchtitan keeps a model's shape in code, and calls it by a name and a flavor. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *flavor;
    const char *preset;
} TitanFlavor;

/* The preset for words such as "llama3 8B" or "deepseek_v3_671b", or NULL. It is static. `has_more`
 * is set where they go on after the flavor, as in "8B_flex". */
const char *titan_flavor_preset(const char *words, bool *has_more);

/* NULL where torchtitan does not have that preset's model. */
const TitanFlavor *titan_flavor_of(const char *preset);
