/* What the two halves of the fitted model share. docs/collectives.md explains its form. */
#pragma once

#include "comm/models.h"

/* The least that a call takes where one thread launches it on several GPUs in turn, as nccl-tests
 * does with -g. Training does not. It is 0 under the other models. */
double fitted_thread_floor_ns(const Comm *comm, uint32_t gpus_per_thread);

/* A call as the model sees it. Rates are in bytes a nanosecond. */
typedef struct {
    const Cluster *cluster;
    const CommCall *call;
    const Gpu *gpu;
    const Fabric *fabric;
    CollectiveKind kind;
    double bytes;
    double ranks;
    double domains;
    double local_ranks; /* in one domain */
    bool spans_racks;   /* its domains hold several nodes each */
    double nvlink_GBps; /* what a large ring reaches in a domain */
    double nic_GBps;    /* one rank's share, at line rate */
    double plugin_ns;   /* what the network plugin adds to a hop */
} Route;

/* The bytes that a transfer's ramp to full speed costs: as many again at `ramp_mib`, and a share
 * that falls with the size beyond it. */
double fitted_ramp_bytes(double bytes, double ramp_mib);

/* What a rank's own shard costs, which it copies rather than sends. */
double fitted_own_shard_ns(const Route *route);

/* All-to-all and send/receive, without the launch. */
CommCost fitted_direct_cost(const Route *route, uint32_t nodes);
