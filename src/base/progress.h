/* The one object that a working thread shares with the thread that watches it. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

typedef struct {
    _Atomic(const char *) activity; /* a static string, such as "reading" */
    atomic_uint_fast64_t done;
    atomic_uint_fast64_t total;   /* 0 when unknown */
    atomic_uint_fast64_t best_ns; /* of a search; 0 while it has none */
    atomic_bool stop;
} Progress;

/* All of these accept NULL for `progress`. */
void progress_begin(Progress *progress, const char *activity, uint64_t total);

/* False, with ERROR_INTERRUPTED, once the watcher has asked to stop. */
bool progress_check(const Progress *progress, GError **error);

/* Records how much is done, then checks. */
bool progress_report(Progress *progress, uint64_t done, GError **error);

void progress_set_best(Progress *progress, uint64_t best_ns);
