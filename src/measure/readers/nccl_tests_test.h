/* One test of a log, and how its collective and shape are worked out. */
#pragma once

#include "measure/data/measurements.h"
#include "measure/readers/nccl_tests_line.h"
#include "measure/readers/nccl_tests_ranks.h"

enum { LIMIT_TEST_ROWS = 1000000 };

typedef struct {
    uint64_t line;     /* of its first row */
    char *program;     /* as a banner named it; may be NULL */
    char *gpu;         /* may be NULL */
    GArray *listed;    /* of ListedRank */
    GHashTable *hosts; /* their numbers by their names */
    NcclSettings settings;
    uint32_t gpus_per_thread;
    GArray *rows; /* of TestRow */
    bool has_failed;
    uint32_t endings; /* one for each copy of the program that reached its summary */
} LoggedTest;

LoggedTest *logged_test_new(void);
void logged_test_free(LoggedTest *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoggedTest, logged_test_free)

/* Takes the line's `gpu` over. */
void logged_test_list(LoggedTest *test, const RankLine *line);

/* Adds its rows to the measurements, or a note where stepsim has no such collective. */
bool logged_test_add(const LoggedTest *test, const char *source, const MeasureHints *hints,
                     Notes *notes, Measurements *measurements, GError **error);
