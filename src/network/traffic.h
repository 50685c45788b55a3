/* Runs the flows of a traffic file on a network. */
#pragma once

#include "network/router.h"
#include "network/traffic_file.h"

/* Times count from 0, and a flow has ended when its sender has the last acknowledgement. */
typedef struct {
    uint32_t flows;
    double bytes;
    Routing routing;
    double first_end_ns;
    double median_end_ns;
    double p99_end_ns;
    double last_end_ns;
    char *busiest_link;
    double utilisation; /* of that link, from the first start to the last end */
} TrafficResult;

/* Endpoint i is the network's i-th NIC, host by host. `seed` is for ECMP's hashes. */
TrafficResult *traffic_run(const TrafficFile *traffic, const Network *network, Routing routing,
                           uint32_t seed, Progress *progress, Notes *notes, GError **error);
void traffic_result_free(TrafficResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrafficResult, traffic_result_free)
