/* The timings in results/measured/kernels/, and what src/model/kernels.h predicts for each. */
#pragma once

#include "base/ini.h"
#include "model/kernels.h"

/* In the order of their fits: each stands on the constants of those before. */
typedef enum {
    TABLE_PRODUCTS,
    TABLE_ATTENTION,
    TABLE_SCANS,
    TABLE_EXPERTS,
    TABLE_COUNT
} TimingTable;

/* The kernel family of the one node whose products are slow. It is fitted, and never shipped. */
#define SLOW_NODE "slow-node"

enum { FOLDS = 4, NO_FOLD = -1 };

/* Its texts are interned. */
typedef struct {
    TimingTable table;
    const char *kind;
    const char *gpu;
    const char *dtype;
    uint32_t site;
    bool is_fitted;
    int fold; /* timings of like size are left out together */
    double measured_ns;

    Product products[2]; /* an expert layer has two */
    AttentionShape attention;
    ScanShape scan;
    bool is_fa2;
    bool has_forward;
    bool has_backward;
    /* What the benchmark times besides the kernel. */
    double other_us;
    double other_bytes;
} Timing;

typedef struct {
    GArray *rows;     /* of Timing */
    GPtrArray *sites; /* of Cluster, at the clock of a short burst */
} Timings;

/* With NULL for `fitted`, the GPUs have their starting values. */
Timings *timings_load(const Ini *fitted);
void timings_free(Timings *timings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timings, timings_free)

/* Predicted over measured. */
double timings_ratio(const Timings *timings, guint index);
