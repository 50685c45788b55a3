/* What NCCL's topology search finds, and the generations of GPU that it tells apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kinds of path between two devices, nearest first. */
typedef enum {
    PATH_LOC,
    PATH_NVL,
    PATH_NVB,
    PATH_C2C,
    PATH_PIX,
    PATH_PXB,
    PATH_P2C,
    PATH_PXN,
    PATH_PHB,
    PATH_SYS,
} PathKind;

typedef enum {
    GRAPH_RING,
    GRAPH_TREE,
    GRAPH_NVLS,
    GRAPH_DIRECT,
    GRAPH_CHAIN,
    GRAPH_COUNT
} GraphKind;

/* The outcome of NCCL's topology search for one family of algorithms. Rates are per channel. */
typedef struct {
    uint32_t channels; /* 0 where there is no such graph */
    double intra_GBps;
    double inter_GBps;
    PathKind intra_path; /* the worst from GPU to GPU */
    PathKind inter_path; /* the worst from GPU to NIC */
} Graph;

/* Compute capabilities, times ten. */
enum { CC_PASCAL = 60, CC_VOLTA = 70, CC_AMPERE = 80, CC_HOPPER = 90, CC_BLACKWELL = 100 };

typedef enum {
    GENERATION_VOLTA,
    GENERATION_AMPERE,
    GENERATION_HOPPER,
    GENERATION_BLACKWELL,
    GENERATION_COUNT,
} Generation;

static inline Generation nccl_generation(uint32_t cc)
{
    return cc >= CC_BLACKWELL ? GENERATION_BLACKWELL
           : cc >= CC_HOPPER  ? GENERATION_HOPPER
           : cc >= CC_AMPERE  ? GENERATION_AMPERE
                              : GENERATION_VOLTA;
}
