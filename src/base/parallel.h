/* A loop over all cores, whose outcome does not depend on how many there are. */
#pragma once

#include "base/progress.h"

typedef bool ParallelFunc(void *context, guint index, GError **error);

/* Calls `function` for each index below `count`. Of several failures it reports the first by index.
 */
bool parallel_for(guint count, ParallelFunc *function, void *context, Progress *progress,
                  GError **error);

/* The same on that many threads; 0 is all cores. */
bool parallel_for_on(guint threads, guint count, ParallelFunc *function, void *context,
                     Progress *progress, GError **error);
