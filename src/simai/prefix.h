/* The names that SimAI gives to its results. */
#pragma once

#include "simai/setup.h"

/* The prefix for a run without -r. Its sizes come from the file's name where that is as AICB
 * writes it, and else from the setup. The caller frees it. */
char *simai_default_prefix(const char *workload_path, const SimaiSetup *setup);
