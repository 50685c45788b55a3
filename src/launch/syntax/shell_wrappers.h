/* Finds the program behind srun, torchrun, containers and their like, and keeps what they say. */
#pragma once

#include "launch/syntax/shell_state.h"

/* The words that `accelerate launch` takes for itself. */
#define VARIABLE_ACCELERATE "&accelerate"

/* Passes a command on to the shell's `take_command`, or runs the script that it stands for. The
 * keys of launch/allocation_format.h become variables under VARIABLE_LAUNCHER. */
void shell_start(Shell *shell, const GPtrArray *words);

/* Takes in a script's #SBATCH lines, and sets the variables that Slurm would. */
void shell_read_directives(Shell *shell, Text *script);

/* Whether the word is the path of a Python or shell script. */
bool shell_names_script(const char *word);
