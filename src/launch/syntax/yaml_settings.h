/* A YAML document as settings. No tag is acted on. */
#pragma once

#include "launch/settings.h"

/* `start` is the place of the text's first line. Later documents of a stream add to the first. */
Settings *yaml_settings_read(const char *text, Place start, GError **error);
