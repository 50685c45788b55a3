/* From a command line to a command that has run. */
#pragma once

#include "cli/command.h"

/* Parses `argv`, which starts at the command's name, and runs the command or prints its help. */
bool command_invoke(const Command *command, char **argv, int *status, GError **error);
