/* What a step or a collective puts through one NIC: the payload that leaves an NVLink domain,
 * without headers, spread evenly over the NICs that its ranks own. */
#pragma once

#include "comm/comm.h"
#include "step/result.h"

typedef struct {
    double tx_bytes;
    double rx_bytes;
    double period_ns; /* the step, or the call */
    double busy_ns;   /* the part of it with a transfer between domains under way */
} NicTraffic;

typedef struct {
    double tx_Gbps;
    double rx_Gbps;
} NicRates;

/* The bytes that leave a domain in one call, as the mean over the group's domains. As many arrive.
 * With no algorithm, a collective that has a choice runs as a ring. */
double nic_domain_bytes(const CommCall *call, Algorithm algorithm);

/* How many of a node's NICs serve that many ranks on it. */
uint32_t nic_count_in_use(const Cluster *cluster, uint32_t ranks_per_node);

/* One call, while every rank of its nodes is in such a group. `cost` is what the call costs. */
NicTraffic nic_traffic_of_call(const Cluster *cluster, uint32_t ranks_per_node,
                               const CommCall *call, const CommCost *cost);

typedef enum { NIC_EXCHANGES, NIC_SENDS, NIC_RECEIVES } NicRole;

/* A collective, or a message of the pipeline, that a rank takes part in. */
typedef struct {
    CommCall call;
    CommCost cost;
    NicRole role;
    double times; /* in a step, less the share that is never sent */
    double busy_ns;
} NicCall;

/* Of NicCall: those of a stage that leave their NVLink domain. */
GArray *nic_calls_of_stage(const Result *result, const Workload *workload, const Comm *comm,
                           uint32_t stage);

/* One step, on a node of that stage. `result` is that of `workload` under `comm`. */
NicTraffic nic_traffic_of_stage(const Result *result, const Workload *workload, const Comm *comm,
                                uint32_t stage);

/* Over the whole period, and over its busy part. Both are 0 where nothing crosses. */
NicRates nic_mean_rates(const NicTraffic *traffic);
NicRates nic_busy_rates(const NicTraffic *traffic);
