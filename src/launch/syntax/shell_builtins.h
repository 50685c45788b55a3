/* Assignments, and the commands whose effect a reader can work out. */
#pragma once

#include "launch/syntax/shell_state.h"

/* Whether a word, as it is written, is like A=1, A+=1 or A[0]=1. */
bool shell_is_assignment(const char *word);

/* Carries out such a word. */
Variable *shell_assign(Shell *shell, Text *word);

/* Carries out export, local and their like, from the words as they are written. False for any other
 * command. */
bool shell_declare(Shell *shell, const GPtrArray *words);

/* Carries out a command from its expanded words. False where it is no builtin. */
bool shell_builtin(Shell *shell, const GPtrArray *words, Truth *status);

/* What the script has written to a file; NULL where it has not. */
Text *shell_file(const Shell *shell, const char *path);
void shell_write_file(Shell *shell, const char *path, Text *text, bool appends);

/* Runs a script with the words from `first` as its arguments; without any it keeps the caller's. */
Truth shell_run_with(Shell *shell, Text *script, const GPtrArray *words, guint first);
