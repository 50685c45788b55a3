/* The network of a job: made from the cluster's keys, or read from --topology. */
#pragma once

#include "cluster/cluster.h"
#include "network/graph.h"
#include "network/options.h"

bool network_is_packed(const NetworkOptions *options);

/* Whether a key or a flag says anything of it. Otherwise it is a full fat tree, and needs no graph.
 * The order of the ranks says nothing of it. */
bool network_is_described(const Cluster *cluster, const NetworkOptions *options);

/* It is finished, has its slow links, and joins all its hosts. One made from keys has just
 * `least_hosts`; a file with fewer is refused. */
Network *network_load(const Cluster *cluster, const NetworkOptions *options, uint32_t least_hosts,
                      Notes *notes, GError **error);

/* Gives the cluster the GPUs of a node, its NICs and their rate, where a file states others. */
void network_adapt_cluster(const Network *network, Cluster *cluster, Notes *notes);
