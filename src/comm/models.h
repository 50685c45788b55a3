/* The cost models, one file each. A model returns false for a call that it does not cover, or for
 * which comm_allows() leaves it no pair. With no filter, the fitted model covers every call. */
#pragma once

#include "comm/comm.h"

bool fitted_cost(const Comm *comm, const CommCall *call, CommCost *cost);
bool busbw_cost(const Comm *comm, const CommCall *call, CommCost *cost);
bool nccl_cost(const Comm *comm, const CommCall *call, CommCost *cost);
bool torch_cost(const Comm *comm, const CommCall *call, CommCost *cost);
