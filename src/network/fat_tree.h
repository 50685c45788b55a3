/* The network that a cluster's keys describe: leaves, spines, cores between pods, and sites. */
#pragma once

#include "cluster/cluster.h"
#include "network/graph.h"

/* It is finished. A leaf or a pod that `hosts` do not fill has the uplinks of a full one. */
Network *fat_tree_build(const Cluster *cluster, uint32_t hosts, Notes *notes, GError **error);

/* Equal cables that carry a given total. */
typedef struct {
    uint32_t count;
    double GBps; /* of each */
} Uplinks;

/* As many cables of `GBps` as come nearest to `cables` of them, slowed or sped to be exact. */
Uplinks fat_tree_uplinks(double cables, double GBps);

/* False, with the error, where the cluster's nodes have no NICs to join. */
bool fat_tree_check_nics(const Cluster *cluster, GError **error);
