/* Follows a script's control flow. It starts no program, and touches no file. */
#pragma once

#include "launch/syntax/shell_state.h"

/* The `run` of a Shell. */
Truth shell_run(Shell *shell, Text *script);
