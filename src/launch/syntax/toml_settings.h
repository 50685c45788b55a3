/* TOML as settings. Debian has no C library for it, so this reads it by hand. It does not check the
 * form of numbers and dates, which stay text. */
#pragma once

#include "launch/settings.h"

/* `start` is the place of the text's first line. */
Settings *toml_settings_read(const char *text, Place start, GError **error);
