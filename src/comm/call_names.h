/* The many names that PyTorch, NCCL and AICB log for collectives and for types. */
#pragma once

#include "comm/collective.h"

/* Of "_allgather_base", "AllGather", "nccl:send 0->1" and the like. COLLECTIVE_NONE for a barrier,
 * a gather, a scatter or a name that is not known. */
CollectiveKind call_kind_named(const char *name);

/* Of "ncclBfloat16", "c10::Half", "long int" and the like. 0 for a name that is not known. */
uint32_t call_element_bytes(const char *name);
