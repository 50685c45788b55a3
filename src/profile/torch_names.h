/* PyTorch's many names for collectives and for types. */
#pragma once

#include "comm/collective.h"

/* Of "_allgather_base", "all_to_allv", "send 0->1" and the like. COLLECTIVE_NONE for a barrier, a
 * gather, a scatter or a name that is not known. */
CollectiveKind torch_collective_kind(const char *name);

/* Of "BFloat16", "c10::Half", "long int" and the like. 0 for a name that is not known. */
uint32_t torch_type_bytes(const char *name);
