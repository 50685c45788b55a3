/* NCCL's table of the usable pairs for one collective on one communicator, and its choice. */
#pragma once

#include "comm/nccl_pair.h"

typedef struct {
    Pair pair;
    double latency_us;
    double bandwidth_GBps;
} NcclEntry;

enum { NCCL_MAX_ENTRIES = 11 };

typedef struct {
    NcclInputs inputs;
    CollectiveKind kind;
    Element element;
    uint32_t entry_count; /* 0 where the call fails */
    NcclEntry entries[NCCL_MAX_ENTRIES];
} NcclTable;

typedef struct {
    double latency_us;
    double transfer_us;
} NcclTime;

void nccl_table_init(NcclTable *table, const NcclInputs *inputs, const PairFilter *filter,
                     CollectiveKind kind, Element element);

/* NULL where the pair is unusable. */
const NcclEntry *nccl_table_find(const NcclTable *table, Pair pair);

NcclTime nccl_table_time(const NcclTable *table, const NcclEntry *entry, uint64_t bytes);

/* What NCCL ranks by: the time, with a penalty for long rings of fp8 roundings. */
double nccl_table_score_us(const NcclTable *table, const NcclEntry *entry, uint64_t bytes);

/* NULL for an empty table. */
const NcclEntry *nccl_table_choose(const NcclTable *table, uint64_t bytes);

/* The size from which Ring/Simple's latency steps up. Every other step is at a power of two. */
uint64_t nccl_table_plateau_bytes(const NcclTable *table);
