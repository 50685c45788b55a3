/* Which hosts of a network a job gets, and which its neighbours. */
#pragma once

#include "base/notes.h"
#include "network/graph.h"

/* The hosts that a file names, in its order. */
typedef struct {
    char *path;
    GPtrArray *names;
    GArray *lines; /* of uint64_t, one for each name */
} HostFile;

HostFile *host_file_read(const char *path, GError **error);
void host_file_free(HostFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostFile, host_file_free)

typedef struct {
    uint32_t nodes;         /* of one copy of the job */
    uint32_t copies;        /* the job itself, and its neighbours */
    uint32_t rack_nodes;    /* that one NVLink domain has */
    uint32_t domain_nodes;  /* that the job takes of those */
    uint32_t sites;         /* that each copy spans */
    const HostFile *listed; /* the job's own hosts; may be NULL */
    bool is_random;
    uint32_t seed;
} HostRequest;

/* The size of a network that is made for the request. */
uint32_t placement_least_hosts(const HostRequest *request);

/* The host of each node of each copy in turn. The caller frees them. */
uint32_t *placement_choose(const Network *network, const HostRequest *request, Notes *notes,
                           GError **error);
