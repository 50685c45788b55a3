/* Who picks NCCL's algorithm and protocol: NCCL itself, or a plugin that may overrule it. */
#pragma once

#include "comm/aws_model.h"
#include "comm/aws_regions.h"

typedef enum {
    TUNER_NCCL,
    TUNER_AWS,
    TUNER_AWS_2024_12,
    TUNER_AWS_MODEL,
    TUNER_COUNT,
} TunerKind;

extern const char *const tuner_names[TUNER_COUNT + 1];

/* A plain value to copy. Zeroed, it is NCCL's own. */
typedef struct {
    TunerKind kind;
    char product[LABEL_BYTES];
    AwsRegions regions;
    AwsModel model;
} Tuner;

/* `product` is an EC2 instance type. A plugin that does not know it always defers. */
void tuner_init(Tuner *tuner, TunerKind kind, const char *product);

/* Says so where the plugin has nothing for its product. */
void tuner_add_notes(const Tuner *tuner, Notes *notes);

/* The tuner's own answer: PAIR_NONE where a plugin defers to NCCL. */
Pair tuner_answer(const Tuner *tuner, const NcclTable *table, uint64_t bytes);

/* What runs: that answer if NCCL can use it, else NCCL's choice. NULL for an empty table. */
const NcclEntry *tuner_resolve(const Tuner *tuner, const NcclTable *table, uint64_t bytes);
