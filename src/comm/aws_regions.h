/* aws-ofi-nccl's region tuner: polygons in the plane of bytes and ranks, each with its pair. */
#pragma once

#include "comm/nccl_table.h"
#include "comm/polygon.h"

typedef enum { AWS_2026_08, AWS_2024_12, AWS_VERSION_COUNT } AwsVersion;

enum { AWS_MAX_REGIONS = 32, AWS_MAX_CORNERS = 320 };

typedef struct {
    uint32_t ranks_per_node;
    CollectiveKind kind;
    Pair pair;
    uint32_t first_corner;
    uint32_t corner_count;
} AwsRegion;

/* One platform's regions, in the order of trial. A plain value to copy. */
typedef struct {
    AwsVersion version;
    uint32_t region_count;
    uint32_t corner_count;
    AwsRegion regions[AWS_MAX_REGIONS];
    Point corners[AWS_MAX_CORNERS]; /* on the version's axes */
} AwsRegions;

/* From the compiled-in table. A platform that the version does not know has no regions. */
void aws_regions_load(AwsRegions *regions, AwsVersion version, const char *platform);

/* The pair of the first region that holds the call and that NCCL can use, or PAIR_NONE. */
Pair aws_regions_choose(const AwsRegions *regions, const NcclTable *table, uint64_t bytes);

/* Appends to `sizes`, of uint64_t, the whole sizes nearest to where the choice can change. */
void aws_regions_add_cuts(const AwsRegions *regions, const NcclTable *table, GArray *sizes);
