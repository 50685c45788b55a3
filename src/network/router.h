/* Which links a flow takes. */
#pragma once

#include "cluster/cluster.h"
#include "network/graph.h"

/* What flows share: under ECMP one link, and under adaptive routing a pool of equal ones. */
typedef uint32_t PipeId;

enum { MOST_PATH_PIPES = 32 };

typedef struct {
    uint32_t count;
    PipeId pipes[MOST_PATH_PIPES];
    double latency_ns; /* of its cables */
    /* What each byte of one packet adds, where every switch stores it whole before it sends it. */
    double forwarding_ns_per_byte;
} Path;

/* Once it is made it is only read, so threads may share it. */
typedef struct Router Router;

/* It borrows the network, which is finished. */
Router *router_new(const Network *network, Routing routing);
void router_free(Router *router);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Router, router_free)

/* From one NIC to another. It is a shortest path, and empty from a NIC to itself. Flows with the
 * same ends and `label` hash alike, so a seed belongs in the label. False where there is no way.
 * network/pools.h says what adaptive routing assumes. */
bool router_find(const Router *router, uint32_t from, uint32_t to, uint64_t label, Path *path);

/* The same pipes and latency, found faster, without the time that packets take to be forwarded. */
bool router_find_for_stream(const Router *router, uint32_t from, uint32_t to, uint64_t label,
                            Path *path);

uint32_t router_pipe_count(const Router *router);
double router_pipe_GBps(const Router *router, PipeId pipe);

/* The tier of its upper end: 1 between a NIC and a leaf. */
uint32_t router_pipe_tier(const Router *router, PipeId pipe);

/* "leaf3 to spine7", or "leaf3 to its spines". The caller frees it. */
char *router_pipe_name(const Router *router, PipeId pipe);
