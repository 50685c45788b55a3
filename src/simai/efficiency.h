/* The share of its peak bandwidth that SimAI lets a collective reach, by size. */
#pragma once

#include <stdint.h>

#include "base/notes.h"

typedef enum {
    EFFICIENCY_NETWORK_BOUND,
    EFFICIENCY_NVLINK_BOUND,
    EFFICIENCY_ALL_TO_ALL,
    EFFICIENCY_TABLE_COUNT,
} EfficiencyTable;

/* As a count of nodes: a group with one GPU on each, however many they are. */
enum { ONE_GPU_PER_NODE = 0 };

/* Above 0, and 1 for the largest sizes. */
double simai_efficiency(EfficiencyTable table, uint64_t nodes, uint64_t bytes, Notes *notes);
