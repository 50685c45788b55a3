/* A table of runs, which is kept as it is until the flags can be applied to its rows. */
#pragma once

/* Two of these make a table's header. */
extern const char *const run_columns[];
