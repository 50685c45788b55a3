/* Makes a call of the library from the words of a command line, and prints what comes of it. */
#pragma once

#include "command/command.h"

enum { STATUS_BAD_INPUT = 1, STATUS_WRONG_CALL = 2, STATUS_ERROR_EXCEEDED = 3 };

/* `argv` starts with the command's name. Returns the status to exit with. */
int command_invoke(const Command *command, char **argv);

/* Likewise for an error outside any call, which it takes. */
int command_report(GError *error);
