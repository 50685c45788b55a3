/* Max-min fair sharing: no flow can go faster without slowing one that is no faster than itself. */
#pragma once

#include "network/router.h"

typedef struct FairShare FairShare;

/* It copies the rates. A pipe that a flow crosses must have one above 0. */
FairShare *fair_share_new(const double *pipe_GBps, uint32_t pipe_count);
FairShare *fair_share_for_router(const Router *router);
void fair_share_free(FairShare *share);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FairShare, fair_share_free)

/* A flow crosses at least one pipe. Returns its index, counting from 0. */
uint32_t fair_share_add_flow(FairShare *share, const PipeId *pipes, uint32_t count);

uint32_t fair_share_flow_count(const FairShare *share);

/* The rate of each of `flows` while just those run. The time that it takes follows their pipes, and
 * not the whole network. */
void fair_share_solve(FairShare *share, const uint32_t *flows, uint32_t count, double *rates_GBps);
