#include "comm/nccl_table.h"

#include <math.h>

#include "base/units.h"

enum { TREE_FACTOR_COUNT = 24, SMALLEST_FACTOR_BYTES = 64, OPS_PER_KERNEL_WORK = 8 };
enum { LONGEST_FP8_RING = 8, FP8_RING_PENALTY = 1024 };

/* The tenths of its bandwidth that a tree reaches, for each doubling from 64 bytes. */
static const uint8_t tree_tenths[PROTOCOL_COUNT][TREE_FACTOR_COUNT] = {
    [PROTOCOL_LL] = {10, 10, 10, 10, 9, 8, 7, 7,  7,  7,  6,  5,
                     4,  4,  5,  6,  7, 8, 9, 10, 10, 10, 10, 10},
    [PROTOCOL_LL128] = {10, 10, 10, 10, 10, 9, 8, 8, 8, 7,  6,  6,
                        6,  6,  6,  6,  8,  9, 9, 9, 9, 10, 10, 10},
    [PROTOCOL_SIMPLE] = {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9, 9},
};

void nccl_table_init(NcclTable *table, const NcclInputs *inputs, const PairFilter *filter,
                     CollectiveKind kind, Element element)
{
    *table = (NcclTable){*inputs, kind, element};
    for (Algorithm algorithm = ALGORITHM_TREE; algorithm < ALGORITHM_COUNT; algorithm++) {
        for (Protocol protocol = PROTOCOL_LL; protocol < PROTOCOL_COUNT; protocol++) {
            Pair pair = {algorithm, protocol};
            if (!nccl_pair_is_usable(inputs, filter, kind, element, pair))
                continue;
            double bandwidth_GBps = nccl_pair_bandwidth_GBps(inputs, kind, pair);
            if (bandwidth_GBps > 0)
                table->entries[table->entry_count++] =
                    (NcclEntry){pair, nccl_pair_latency_us(inputs, kind, pair), bandwidth_GBps};
        }
    }
}

const NcclEntry *nccl_table_find(const NcclTable *table, Pair pair)
{
    for (uint32_t i = 0; i < table->entry_count; i++)
        if (pair_equal(table->entries[i].pair, pair))
            return &table->entries[i];
    return NULL;
}

static double mid_size_factor(const NcclInputs *inputs, Pair pair, uint64_t bytes)
{
    bool is_x86 = inputs->cpu != CPU_ARM && inputs->cpu != CPU_POWER;
    int columns = 0;
    if (pair.algorithm == ALGORITHM_TREE)
        columns = TREE_FACTOR_COUNT - 1;
    else if (pair.algorithm == ALGORITHM_NVLS_TREE && inputs->min_cc >= CC_BLACKWELL && is_x86)
        columns = TREE_FACTOR_COUNT;
    if (bytes < SMALLEST_FACTOR_BYTES || bytes >= (uint64_t)SMALLEST_FACTOR_BYTES << columns)
        return 1;
    return tree_tenths[pair.protocol][g_bit_storage(bytes / SMALLEST_FACTOR_BYTES) - 1] / 10.0;
}

uint64_t nccl_table_plateau_bytes(const NcclTable *table)
{
    return UINT64_C(64) * table->inputs.coll_channels * table->inputs.ranks;
}

static double latency_factor(const NcclTable *table, Pair pair, uint64_t bytes)
{
    const NcclInputs *inputs = &table->inputs;
    if (pair.algorithm != ALGORITHM_RING)
        return ceil((double)inputs->pipe_ops / OPS_PER_KERNEL_WORK);
    bool is_on_plateau = pair.protocol == PROTOCOL_SIMPLE && table->kind == COLLECTIVE_ALL_REDUCE &&
                         inputs->nodes > 1 && bytes >= nccl_table_plateau_bytes(table);
    return inputs->pipe_ops * (!is_on_plateau ? 1 : inputs->min_cc < CC_AMPERE ? 1.9 : 1.4);
}

NcclTime nccl_table_time(const NcclTable *table, const NcclEntry *entry, uint64_t bytes)
{
    double rate_GBps = entry->bandwidth_GBps * mid_size_factor(&table->inputs, entry->pair, bytes);
    return (NcclTime){entry->latency_us * latency_factor(table, entry->pair, bytes),
                      (double)bytes / rate_GBps / NS_PER_US};
}

double nccl_table_score_us(const NcclTable *table, const NcclEntry *entry, uint64_t bytes)
{
    NcclTime time = nccl_table_time(table, entry, bytes);
    bool is_fp8 = table->element.type == TYPE_FP8_E4M3 || table->element.type == TYPE_FP8_E5M2;
    bool is_penalised = is_fp8 && collective_reduces(table->kind) &&
                        entry->pair.algorithm == ALGORITHM_RING &&
                        table->inputs.ranks > LONGEST_FP8_RING;
    return (time.latency_us + time.transfer_us) * (is_penalised ? FP8_RING_PENALTY : 1);
}

const NcclEntry *nccl_table_choose(const NcclTable *table, uint64_t bytes)
{
    const NcclEntry *best = NULL;
    double best_us = HUGE_VAL;
    for (uint32_t i = 0; i < table->entry_count; i++) {
        double score_us = nccl_table_score_us(table, &table->entries[i], bytes);
        if (score_us < best_us) {
            best = &table->entries[i];
            best_us = score_us;
        }
    }
    return best;
}
