/* --slow-link: degraded and dead cables, by the names of their ends. */
#pragma once

#include "base/notes.h"
#include "network/graph.h"

/* `lists` are the flag's texts. The network is finished, before and after. */
bool slow_links_apply(Network *network, const GPtrArray *lists, Notes *notes, GError **error);
