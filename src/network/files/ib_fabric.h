/* An InfiniBand fabric as its ports report it, before adapters are tied to hosts. */
#pragma once

#include "network/files/format.h"

typedef struct {
    const char *id;          /* S- or H- and a GUID */
    const char *description; /* NULL until its own record is met */
    uint64_t line;           /* where it is first named */
    bool is_switch;
} IbNode;

typedef struct {
    uint32_t nodes[2];
    uint32_t ports[2];
    double GBps;
} IbCable;

typedef struct {
    GArray *nodes;  /* of IbNode */
    GArray *cables; /* of IbCable, each once */
} IbFabric;

/* Adds the switches, the adapters that belong to a host, and the cables of both. */
bool ib_fabric_build(const IbFabric *fabric, TopologyReading *reading, GError **error);
