/* Whether a network is in one piece. */
#pragma once

#include "base/notes.h"
#include "network/graph.h"

/* Some joined set of switches must reach every host; the error names those that are cut off. NICs
 * that do not reach that set get a note. */
bool network_check_reach(const Network *network, Notes *notes, GError **error);
