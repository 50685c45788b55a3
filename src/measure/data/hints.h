/* What the flags say, for logs that do not. */
#pragma once

#include "comm/collective.h"

/* 0 where they say nothing. */
typedef struct {
    CollectiveKind kind;
    uint32_t ranks;
    uint32_t nodes;
    uint32_t ranks_per_node; /* always set */
    bool are_ranks_gpus;     /* `ranks` is only the size of the job */
    bool has_algo;           /* these two override a log */
    bool has_proto;
    bool includes_last_step;
    uint32_t element_bytes;
    double hang_after_s;
} MeasureHints;
