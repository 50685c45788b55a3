/* A JSON object as settings. */
#pragma once

#include "launch/settings.h"

/* `start` is the place of the text's first line. */
Settings *json_settings_read(const char *text, Place start, GError **error);
