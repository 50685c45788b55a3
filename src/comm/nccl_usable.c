/* Which pairs NCCL considers for a call. */
#include "comm/nccl_pair.h"

enum { MAX_COLLNET_LOCAL_RANKS = 8, MAX_NVLS_GATHER_LOCAL_RANKS = 32 };

static bool switch_can_reduce(Element element)
{
    bool is_wide_float = element.type == TYPE_FP32 || element.type == TYPE_FP64;
    bool is_extremum = element.redop == REDOP_MIN || element.redop == REDOP_MAX;
    return data_type_bytes[element.type] > 1 &&
           (element.redop == REDOP_SUM || (is_extremum && !is_wide_float));
}

static bool nvls_serves(const NcclInputs *inputs, CollectiveKind kind, Element element)
{
    return inputs->has_nvls && inputs->graphs[GRAPH_NVLS].channels >= 2 &&
           (kind == COLLECTIVE_ALL_GATHER || switch_can_reduce(element));
}

/* To gather or scatter through the network's switches, every GPU needs a NIC of its own. */
static bool collnet_serves(const NcclInputs *inputs, CollectiveKind kind)
{
    return inputs->has_collnet && (kind == COLLECTIVE_ALL_REDUCE ||
                                   (collective_has_shares(kind) && inputs->has_collnet_gather &&
                                    inputs->max_local_ranks <= inputs->collnet_heads));
}

static bool algorithm_serves(const NcclInputs *inputs, CollectiveKind kind, Element element,
                             Algorithm algorithm)
{
    bool is_all_reduce = kind == COLLECTIVE_ALL_REDUCE;
    bool fits_collnet = inputs->max_local_ranks <= MAX_COLLNET_LOCAL_RANKS;
    switch (algorithm) {
    case ALGORITHM_TREE:
        return is_all_reduce;
    case ALGORITHM_RING:
        return collective_is_tuned(kind);
    case ALGORITHM_COLLNET_DIRECT:
        return collnet_serves(inputs, kind) && inputs->has_nvswitch && fits_collnet;
    case ALGORITHM_COLLNET_CHAIN:
        return is_all_reduce && inputs->has_collnet && inputs->has_collnet_chain && fits_collnet;
    case ALGORITHM_NVLS:
        return nvls_serves(inputs, kind, element) &&
               (inputs->nodes == 1 || collnet_serves(inputs, kind)) &&
               (is_all_reduce || (collective_has_shares(kind) &&
                                  inputs->max_local_ranks <= MAX_NVLS_GATHER_LOCAL_RANKS));
    case ALGORITHM_NVLS_TREE:
        return is_all_reduce && inputs->nodes > 1 && nvls_serves(inputs, kind, element);
    case ALGORITHM_PAT:
        return collective_has_shares(kind) && inputs->ranks == inputs->nodes &&
               inputs->min_cc >= CC_PASCAL && !inputs->has_net_offload &&
               (kind == COLLECTIVE_ALL_GATHER || element.redop != REDOP_AVG);
    case ALGORITHM_NONE:
    case ALGORITHM_COUNT:
        break;
    }
    return false;
}

/* LL128 relies on 128-byte stores arriving whole, which only some paths promise. */
static bool ll128_is_safe(const NcclInputs *inputs, const Graph *graph)
{
    bool is_recent = inputs->min_cc >= CC_HOPPER;
    return graph->intra_path <= PATH_NVB &&
           graph->inter_path <= (is_recent ? PATH_PXN : PATH_PXB) && inputs->min_cc >= CC_VOLTA &&
           (is_recent || inputs->min_cc == inputs->max_cc);
}

bool nccl_pair_is_usable(const NcclInputs *inputs, const PairFilter *filter, CollectiveKind kind,
                         Element element, Pair pair)
{
    bool has_all_protocols = pair.algorithm == ALGORITHM_TREE || pair.algorithm == ALGORITHM_RING;
    if ((pair.protocol != PROTOCOL_SIMPLE && !has_all_protocols) ||
        !pair_filter_allows(filter, kind, pair) ||
        !algorithm_serves(inputs, kind, element, pair.algorithm))
        return false;
    /* A user who sets NCCL_PROTO and leaves LL128 in it is taken to vouch for it. */
    return pair.protocol != PROTOCOL_LL128 || filter->protocols.is_stated[kind] ||
           ll128_is_safe(inputs, nccl_graph_of(inputs, pair.algorithm));
}
