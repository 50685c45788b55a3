/* OmegaConf's references, such as ${multiply:4, ${.hidden_size}}. */
#pragma once

#include "launch/settings.h"

/* Replaces each by its value. One that leads outside the file or in a circle, and OmegaConf's ???,
 * make the setting unknown. Fails only where they grow too large. */
bool references_resolve(Settings *settings, GError **error);
