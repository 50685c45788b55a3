/* Finding a command's flags by the names that callers give them. */
#pragma once

#include "command/command.h"

/* `name` is --global-batch, -o, or either without its dashes and with _ for -. */
bool flags_set(Invocation *invocation, const char *name, const char *text, GError **error);

/* Whether a word of a command line is one, as --what-if is. */
bool flags_is_switch(const Command *command, const char *word);

/* The error for a flag that the command lacks, with the nearest that it has. */
bool flags_fail_as_unknown(const Command *command, const char *flag, GError **error);
