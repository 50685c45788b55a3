/* The network between nodes, as NICs, switches and cables. NVLink is no part of it. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#define NO_HOST UINT32_MAX

typedef struct {
    const char *name; /* NULL where it was made from keys; see network_vertex_name() */
    uint32_t host;    /* of a NIC; NO_HOST for a switch */
    uint32_t site;
    /* Set by network_finish(): */
    uint32_t tier; /* cables to the nearest NIC: 0 for a NIC, 1 for a leaf, 2 for a spine */
    Span links;    /* of the network's `outgoing` */
} Vertex;

typedef struct {
    uint32_t ends[2];
    double GBps; /* line rate in each direction; 0 where it is down */
    double latency_ns;
} Cable;

typedef struct {
    const char *name; /* NULL likewise */
    Span nics;        /* of vertices, in the order of their rails */
} Host;

/* What a file says beside the graph. Zeroed for a network that was made from keys. */
typedef struct {
    const char *path;       /* among the network's `names` */
    const char *kind;       /* "ibnetdiscover's output" */
    uint32_t gpus_per_host; /* 0 where it has no GPUs */
    uint32_t nvlink_gpus;   /* that NVLink joins, where that is more than a host's; else 0 */
    const char *flaw;       /* static; why no job can run on it, or NULL */
    uint32_t nics_per_host; /* of most hosts */
    double nic_GBps;        /* of most NICs, before any cable is slowed */
    /* As the file counts them, which may be more or fewer than the graph needs: */
    uint32_t switches;
    uint32_t links;
} NetworkFile;

/* One direction of a cable: twice the cable's index, plus the end that it leaves. */
typedef uint32_t LinkId;

/* Once it is finished it is only read, so threads may share it. Traffic never passes through a NIC.
 */
typedef struct {
    GArray *vertices; /* of Vertex */
    GArray *cables;   /* of Cable; parallel ones are separate */
    GArray *hosts;    /* of Host, in the order of a packed placement */
    GStringChunk *names;
    NetworkFile file;
    /* Set by network_finish(): */
    LinkId *outgoing; /* of each vertex in turn, but for cables that are down */
    uint32_t tiers;   /* of switches */
} Network;

Network *network_new(void);
void network_free(Network *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Network, network_free)

/* Each returns the new index. `name` may be NULL. A host's NICs are new vertices, side by side. */
uint32_t network_add_host(Network *network, const char *name, uint32_t nics);
uint32_t network_add_switch(Network *network, const char *name);
uint32_t network_add_cable(Network *network, Cable cable);

void network_name_vertex(Network *network, uint32_t index, const char *name);

/* Whether a network of that size is within the limits. A place without a source is left out. */
bool network_check_size(double nics, double switches, double cables, Place place, GError **error);

/* To be called once all is added, and again after a cable's rate has changed to or from 0. */
void network_finish(Network *network);

static inline Vertex *network_vertex(const Network *network, uint32_t index)
{
    return &g_array_index(network->vertices, Vertex, index);
}

static inline const Host *network_host(const Network *network, uint32_t index)
{
    return &g_array_index(network->hosts, Host, index);
}

static inline uint32_t network_link_count(const Network *network)
{
    return 2 * network->cables->len;
}

static inline Cable *link_cable(const Network *network, LinkId link)
{
    return &g_array_index(network->cables, Cable, link / 2);
}

static inline uint32_t link_from(const Network *network, LinkId link)
{
    return link_cable(network, link)->ends[link % 2];
}

static inline uint32_t link_to(const Network *network, LinkId link)
{
    return link_cable(network, link)->ends[1 - link % 2];
}

/* The rates of its cables, added up. */
double network_vertex_GBps(const Network *network, uint32_t index);

/* "leaf", "spine": what a switch without a name is called, before its number in the tier. */
const char *network_tier_name(uint32_t tier);

/* Its own name; or node3/nic1, leaf7, spine2, core0. The caller frees it. */
char *network_vertex_name(const Network *network, uint32_t index);

/* Its own name, or node3. The caller frees it. */
char *network_host_name(const Network *network, uint32_t index);
