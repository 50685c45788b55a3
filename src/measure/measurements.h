/* Whatever a user measured, from files and folders, with each format found by its content. */
#pragma once

#include "base/progress.h"
#include "measure/series.h"

/* What the flags say, for logs that do not. 0 where they say nothing. */
typedef struct {
    CollectiveKind kind;
    uint32_t ranks;
    uint32_t nodes;
    uint32_t ranks_per_node; /* always set */
} MeasureHints;

typedef struct {
    const char *format;
    GPtrArray *series;
    GPtrArray *tables; /* of Table *, each of runs */
    char *gpu;         /* as the first log that names one has it; may be NULL */
} Measurements;

Measurements *measurements_new(void);
void measurements_free(Measurements *measurements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurements, measurements_free)

/* In a folder, files of no known format are skipped with a note. */
Measurements *measurements_load(const char *const *paths, const MeasureHints *hints,
                                Progress *progress, Notes *notes, GError **error);

/* Notes where the logs name another GPU than the cluster's, or look unhealthy on it. */
void measurements_note_doubts(const Measurements *measurements, const Cluster *cluster,
                              Notes *notes);
