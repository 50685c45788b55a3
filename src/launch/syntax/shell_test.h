/* The conditions of [ ], [[ ]] and case. No file is looked at. */
#pragma once

#include "launch/syntax/shell_state.h"

/* The words of [[ ]] are as written, and those of [ ] are expanded. */
Truth shell_test(Shell *shell, const GPtrArray *words, bool is_doubled);

Truth shell_test_match(Shell *shell, Text *text, Text *pattern);

/* Of `left && right`, or else of `left || right`. */
Truth truth_combine(Truth left, Truth right, bool needs_both);
