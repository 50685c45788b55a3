/* How far work is, and whether it is to stop. All of its threads share one. */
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

enum { PROGRESS_EVERY_US = 100000 };

/* Is told of `progress` that often, and may set its `stop`. */
typedef struct {
    void (*tell)(Progress *progress, void *data);
    void *data;
    Progress *progress;
    int64_t due_us;
} Watcher;

/* From now on, this thread's checks call `watcher`, which may be NULL. Returns the one before. */
Watcher *progress_watch(Watcher *watcher);

/* Calls this thread's watcher if it is due. For a thread that waits, and so makes no checks. */
void progress_tell_watcher(void);
