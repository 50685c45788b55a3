/*
 * What NCCL's tuning model says of one algorithm and protocol, whatever the size. The formulas and
 * constants are restated from NVIDIA NCCL 2.30.7.
 */
#pragma once

#include "comm/element.h"
#include "comm/nccl_inputs.h"
#include "comm/pair.h"

/* Whether NCCL may run the pair. Its bandwidth must also be above 0. */
bool nccl_pair_is_usable(const NcclInputs *inputs, const PairFilter *filter, CollectiveKind kind,
                         Element element, Pair pair);

double nccl_pair_latency_us(const NcclInputs *inputs, CollectiveKind kind, Pair pair);

/* In bytes of the whole array: nccl-tests' algbw. */
double nccl_pair_bandwidth_GBps(const NcclInputs *inputs, CollectiveKind kind, Pair pair);

static inline const Graph *nccl_graph_of(const NcclInputs *inputs, Algorithm algorithm)
{
    static const GraphKind by_algorithm[ALGORITHM_COUNT] = {
        [ALGORITHM_TREE] = GRAPH_TREE,
        [ALGORITHM_RING] = GRAPH_RING,
        [ALGORITHM_COLLNET_DIRECT] = GRAPH_DIRECT,
        [ALGORITHM_COLLNET_CHAIN] = GRAPH_CHAIN,
        [ALGORITHM_NVLS] = GRAPH_NVLS,
        [ALGORITHM_NVLS_TREE] = GRAPH_NVLS,
        [ALGORITHM_PAT] = GRAPH_TREE,
    };
    return &inputs->graphs[by_algorithm[algorithm]];
}

/* The steps of a ring. */
static inline double nccl_steps(CollectiveKind kind, uint32_t ranks)
{
    if (kind == COLLECTIVE_ALL_REDUCE)
        return 2 * (ranks - 1.0);
    return collective_has_shares(kind) ? ranks - 1.0 : ranks;
}
