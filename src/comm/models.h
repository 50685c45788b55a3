/* The cost models, one file each. A model returns false for a call that it does not cover, or for
 * which comm_allows() leaves it no pair. With no filter, the fitted model covers every call. */
#pragma once

#include "comm/comm.h"

typedef bool CostFunc(const Comm *comm, const CommCall *call, CommCost *cost);

#define COMM_MODEL_DECLARATION(id, name, cost) CostFunc cost;
COMM_MODELS(COMM_MODEL_DECLARATION)
