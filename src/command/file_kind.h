/* The kinds of file that stepsim writes, and how an earlier one of each is known. */
#pragma once

#include <stdbool.h>

typedef enum {
    FILE_WORKLOAD,
    FILE_CLUSTER,
    FILE_SWEEP,
    FILE_TUNER_CONFIG,
    FILE_RECORDING,
    FILE_SUMMARY,
    FILE_PAGE,
    FILE_TRACE,
    FILE_LAYERS,
    FILE_LAYOUTS,
    FILE_COMPARISON,
    FILE_SIMAI_TABLE,
    FILE_SIMAI_CHART,
    FILE_KIND_COUNT,
} FileKind;

/* With its article: "a cluster file". */
const char *file_kind_name(FileKind kind);

bool file_is_of_kind(const char *path, FileKind kind);
