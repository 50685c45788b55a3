/* The flags that say which network a job runs on, and where in it. */
#pragma once

#include "base/field.h"

#define PLACEMENT_PACKED "packed"
#define PLACEMENT_RANDOM "random"
#define USUAL_RANK_ORDER "tp-cp-dp-pp"

typedef struct {
    char *topology;  /* NULL for the network of the cluster's keys */
    char *placement; /* one of the words above, or a file */
    char *rank_order;
    uint32_t neighbours;
    GPtrArray *slow_links;
    uint32_t seed;
} NetworkOptions;

extern const Field network_fields[];
