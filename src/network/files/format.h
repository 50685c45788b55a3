/* A kind of topology file. Its reader adds hosts, switches and cables to an empty network. */
#pragma once

#include "base/text_reader.h"
#include "cluster/cluster.h"
#include "network/graph.h"

typedef struct {
    TextReader *reader; /* past the comments at its top */
    const char *path;
    const Cluster *cluster; /* for what the file lacks */
    Network *network;
    Notes *notes;
} TopologyReading;

typedef struct {
    const char *kind;
    const char *pattern; /* of the file's start, with ^ for that of any line, in any letter case */
    bool (*read)(TopologyReading *reading, GError **error);
    bool takes_cluster_links; /* it has no NICs or rates of its own */
} TopologyFormat;

extern const TopologyFormat astra_topology;
extern const TopologyFormat htsim_topology;
extern const TopologyFormat ibnetdiscover_topology;
extern const TopologyFormat simai_topology;
extern const TopologyFormat slurm_conf_topology;
extern const TopologyFormat slurm_yaml_topology;

static inline Place topology_place(const TopologyReading *reading)
{
    return text_reader_place(reading->reader);
}

/* The rates and delays that a cable may have. */
#define LEAST_CABLE_GBPS 1e-6
#define MOST_CABLE_GBPS 1e9
#define MOST_CABLE_LATENCY_NS 1e10
