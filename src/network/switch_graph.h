/* The switches of a network without its NICs, and how far apart they are. */
#pragma once

#include "network/graph.h"

/* Switches that are more than MOST_SWITCH_HOPS apart count as having no way between them. */
enum { MOST_SWITCH_HOPS = 28, NO_WAY = UINT8_MAX };

#define NO_VERTEX UINT32_MAX

/* A live link from one switch to another. */
typedef struct {
    uint32_t peer;
    uint32_t peer_family;
    uint32_t run; /* its switch's ports in a row, from this one on, that lead to that family */
    LinkId link;
} Port;

/* Switches with the same cables to the same switches, such as the leaves of a pod. They are equally
 * far from every other switch, so one search serves them all. */
typedef struct {
    uint32_t eldest; /* its first vertex */
    uint32_t members;
    uint8_t *hops; /* from each family to this one; NULL unless a member has a NIC */
} Family;

typedef struct {
    Span ports; /* in the order of their peers */
    uint32_t nic_cables;
    uint32_t family;
    uint32_t rank;         /* in its family */
    uint32_t next_sibling; /* or NO_VERTEX */
} Switch;

typedef struct {
    const Network *network;
    Switch *switches; /* by vertex; a NIC's is all zero */
    Port *ports;
    Family *families;
    uint32_t family_count;
} SwitchGraph;

/* Fails for a network so large and uneven that its distances would not fit in memory. */
bool switch_graph_check_size(const Network *network, GError **error);

SwitchGraph *switch_graph_new(const Network *network);
void switch_graph_free(SwitchGraph *graph);

static inline bool vertex_is_nic(const Network *network, uint32_t index)
{
    return network_vertex(network, index)->host != NO_HOST;
}

/* The fewest cables from a switch to one that has a NIC, or NO_WAY. */
uint32_t switch_graph_hops(const SwitchGraph *graph, uint32_t from, uint32_t to);

/* One of the ports of `from` that lead nearer to `to`, which is `hops` away. */
const Port *switch_graph_next_port(const SwitchGraph *graph, uint32_t from, uint32_t to,
                                   uint32_t hops, uint64_t choice);
