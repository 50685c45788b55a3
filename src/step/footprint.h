/* What a transfer takes from the compute beside it. docs/simulation.md gives the sources. */
#pragma once

#include "comm/comm.h"
#include "engine/op.h"

/* Of a call that runs in NCCL's channels, at the rate that `cost` gives it. */
Footprint footprint_of_call(const Comm *comm, const CommCall *call, CommCost cost);

/* The same traffic, moved by a kernel that launches on `sms` SMs whatever its rate. */
Footprint footprint_on_sms(const Comm *comm, Footprint footprint, double sms);

/* The most of its speed that compute loses, to any number of transfers. */
double footprint_most_loss(const Comm *comm);

/* The share of its speed that compute loses beside that transfer alone. */
double footprint_lone_loss(const Comm *comm, Footprint footprint);
