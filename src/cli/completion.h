#pragma once

#include <stdio.h>

/* completion.bash, and the table of commands, flags and presets that it looks words up in. */
void completion_write_bash(FILE *out);
