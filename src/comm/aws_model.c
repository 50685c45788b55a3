#include "comm/aws_model.h"

#include <math.h>

#include "base/units.h"

#define CHANNELS 8
#define COMPLETION_US 3.0
#define NVLS_CHANNEL_GiBps 20.0

/* The sizes, above the first and up to the second, for which 16 full p5 nodes take NVLSTree. */
static const uint64_t exception_bytes[] = {UINT64_C(3) << 30, UINT64_C(5) << 30};

/* In the order of trial. */
static const struct {
    Pair pair;
    double nvlink_hop_us;
} candidates[] = {
    {{ALGORITHM_TREE, PROTOCOL_LL}, 0.6},         {{ALGORITHM_TREE, PROTOCOL_LL128}, 1.25},
    {{ALGORITHM_TREE, PROTOCOL_SIMPLE}, 28},      {{ALGORITHM_RING, PROTOCOL_LL}, 0.6},
    {{ALGORITHM_RING, PROTOCOL_LL128}, 1.9},      {{ALGORITHM_RING, PROTOCOL_SIMPLE}, 3.4},
    {{ALGORITHM_NVLS_TREE, PROTOCOL_SIMPLE}, 23},
};

static double time_us(const AwsModel *model, const NcclInputs *inputs, Pair pair, double hop_us,
                      uint64_t bytes)
{
    static const double payload_share[PROTOCOL_COUNT] = {
        [PROTOCOL_LL] = 0.5, [PROTOCOL_LL128] = 15.0 / 16, [PROTOCOL_SIMPLE] = 1};
    double net_us = model->net_us + (pair.protocol == PROTOCOL_SIMPLE ? COMPLETION_US : 0);
    double nodes = inputs->nodes;
    double channel_GiBps = model->rail_GiBps * model->rails;
    double latency_us = 0;
    if (pair.algorithm == ALGORITHM_RING) {
        latency_us = 2 * nodes * net_us + 2 * (inputs->ranks - 1 - nodes) * hop_us;
    } else if (pair.algorithm == ALGORITHM_TREE) {
        uint32_t local_peers = inputs->ranks / inputs->nodes - 1;
        latency_us = 2 * (local_peers * hop_us + log2(nodes) * net_us);
        channel_GiBps /= 2;
    } else {
        latency_us = 2 * (hop_us + log2(nodes) * net_us);
        channel_GiBps = fmin(NVLS_CHANNEL_GiBps, channel_GiBps / 2);
    }
    double rate_GBps =
        channel_GiBps * CHANNELS * payload_share[pair.protocol] * BYTES_PER_GIB / BYTES_PER_GB;
    return latency_us * inputs->pipe_ops + (double)bytes / rate_GBps / NS_PER_US;
}

Pair aws_model_choose(const AwsModel *model, const NcclTable *table, uint64_t bytes)
{
    const NcclInputs *inputs = &table->inputs;
    Pair best = PAIR_NONE;
    if (model->rails == 0 || table->kind != COLLECTIVE_ALL_REDUCE || inputs->nodes <= 2)
        return best;
    if (model->prefers_nvls_at_16_nodes && inputs->nodes == 16 && inputs->ranks == 128 &&
        bytes > exception_bytes[0] && bytes <= exception_bytes[1])
        return (Pair){ALGORITHM_NVLS_TREE, PROTOCOL_SIMPLE};
    double best_us = HUGE_VAL;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        double own_us =
            time_us(model, inputs, candidates[i].pair, candidates[i].nvlink_hop_us, bytes);
        if (own_us < best_us) {
            best = candidates[i].pair;
            best_us = own_us;
        }
    }
    return best;
}

void aws_model_add_cuts(GArray *sizes)
{
    g_array_append_vals(sizes, exception_bytes, G_N_ELEMENTS(exception_bytes));
}
