/* The shell's patterns, and the changes that ${A#a}, ${A/a/b} and ${A^} make to a value. */
#pragma once

#include "launch/syntax/shell_state.h"

/* Whether all of `text` matches a pattern with *, ? and [ ]. */
bool shell_matches(Shell *shell, Text *pattern, const char *text);

/* `sign` is # for the start of the value, and % for its end. */
Text *shell_trim(Shell *shell, Text *value, Text *pattern, char sign, bool is_longest);

Text *shell_replace(Shell *shell, Text *value, Text *pattern, Text *with, bool replaces_all);

/* `sign` is ^ for capitals, and a comma for small letters. */
Text *shell_change_case(Shell *shell, Text *value, char sign, bool changes_all);
