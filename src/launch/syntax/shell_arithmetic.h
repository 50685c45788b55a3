/* The shell's arithmetic on whole numbers. */
#pragma once

#include "launch/syntax/shell_state.h"

/* Of an expression that is already expanded. False where the result is unknown, or there is none,
 * as after a division by zero. */
bool shell_calculate(Shell *shell, Text *expression, int64_t *result);

/* The same, as digits or as MARK_OPAQUE. */
Text *shell_calculate_text(Shell *shell, Text *expression);

/* The same, as the status of (( )). */
Truth shell_calculate_truth(Shell *shell, Text *expression);
