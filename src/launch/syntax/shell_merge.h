/* What is known after a condition that the file does not settle. */
#pragma once

#include "launch/syntax/shell_state.h"

/* `likely` has the variables after the likelier way, and the shell those after the other. Where
 * they differ, a value becomes unknown, but flags are those of the likelier way, with a mark. */
void shell_merge(Shell *shell, GHashTable *likely, bool is_taken_as_true);
