/* One test of a log, and how its collective and shape are worked out. */
#pragma once

#include "measure/data/measurements.h"
#include "measure/readers/nccl_tests_line.h"

typedef struct {
    uint64_t line;     /* of its first row */
    char *program;     /* as a banner named it; may be NULL */
    char *gpu;         /* may be NULL */
    GHashTable *ranks; /* the set of those listed */
    GHashTable *hosts;
    uint32_t last_rank;
    uint32_t gpus_per_thread;
    GArray *rows; /* of TestRow */
    bool has_failed;
    bool has_ended;
} LoggedTest;

LoggedTest *logged_test_new(void);
void logged_test_free(LoggedTest *test);

/* Adds its rows to the measurements, or a note where stepsim has no such collective. */
bool logged_test_add(const LoggedTest *test, const char *source, const MeasureHints *hints,
                     Notes *notes, Measurements *measurements, GError **error);
