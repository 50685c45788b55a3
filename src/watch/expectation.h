/* The traffic that the simulation expects of one NIC, and how a real port compares. */
#pragma once

#include "job/outcome.h"
#include "step/nic_traffic.h"
#include "watch/monitor.h"

typedef struct {
    char *subject; /* llama3-70b on 512 GPUs of dgx-h100 */
    bool is_step;  /* or one collective, called over and over */
    uint32_t nics; /* in use on a node */
    double nic_gbps;
    uint32_t stage_count;
    uint32_t stage; /* the one that this host is taken to be in */
    NicTraffic *stages;
} Expectation;

Expectation *expectation_of_job(const JobOutcome *outcome, const char *name, Notes *notes);

/* A collective among all the GPUs. */
Expectation *expectation_of_collective(const Platform *platform, Collective collective,
                                       Notes *notes, GError **error);

void expectation_free(Expectation *expectation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expectation, expectation_free)

static inline const NicTraffic *expectation_traffic(const Expectation *expectation)
{
    return &expectation->stages[expectation->stage];
}

/* The mean rate in one direction. */
double expectation_Gbps(const Expectation *expectation, Metric metric);

/* What a port carries, both ways, over what is expected. Traffic comes in bursts, so it is taken
 * over whole steps and at least `intervals`, and is absent until one step has been watched. */
Figure expectation_share(const Expectation *expectation, const Port *port, uint32_t intervals);

/* Says so where the host's ports are not those of the cluster. */
void expectation_check_host(const Expectation *expectation, const Monitor *monitor, Notes *notes);
