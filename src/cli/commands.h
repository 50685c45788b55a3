/* The commands of the program: the library's, and those that only a command line has. */
#pragma once

#include "command/command.h"

/* Ends in NULL. */
extern const Command *const commands[];

extern const Command gen_command;
extern const Command tuner_command;
extern const Command watch_command;
extern const Command record_command;
extern const Command simai_command;
extern const Command list_command;
extern const Command show_command;
