/* A job's nodes on a network, with those of its neighbours: which NICs each has, and the ways
 * between them. Threads may share it. */
#pragma once

#include "network/placement.h"
#include "network/router.h"

typedef struct Siting {
    const Network *network; /* borrowed */
    Router *router;
    Router *spraying; /* see siting_spraying_router() */
    Routing routing;
    uint32_t nodes; /* of one copy */
    uint32_t copies;
    uint32_t seed;
    bool keeps_flows; /* see communicator_add_loads(); changed only while no other thread has it */
    Span *node_nics;  /* of `nics`, for each node of each copy in turn */
    uint32_t *nics;   /* vertices, but for those whose cables are all down */
} Siting;

/* The network joins all its hosts. Fails as placement_choose() does. */
Siting *siting_new(const Network *network, Routing routing, const HostRequest *request,
                   Notes *notes, GError **error);
void siting_free(Siting *siting);

/* An adaptive one, whatever the routing: for flows so many that their hashes even out. */
const Router *siting_spraying_router(Siting *siting);

/* `node` counts through all copies. */
uint32_t siting_site(const Siting *siting, uint32_t node);

typedef struct {
    uint32_t node;
    uint32_t nic; /* among the node's own */
} NodeNic;

/* Where no switch joins the two NICs, the data crosses NVLink to others that are joined. */
bool siting_find(const Siting *siting, const Router *router, NodeNic from, NodeNic to,
                 uint64_t label, Path *path);
