#include "base/parallel.h"

#include <semaphore.h>

#include "base/surroundings.h"

enum { MOST_THREADS = 256 };

typedef struct {
    guint count;
    ParallelFunc *function;
    void *context;
    Progress *progress;
    atomic_uint next;
    atomic_bool has_failed;
    GError **errors; /* by index */
    sem_t finished;  /* counts the helpers that have */
} Loop;

/* Indices are handed out in order, so every one before a failure is still run. */
static void work(Loop *loop)
{
    for (guint index = 0; !loop->has_failed && (index = loop->next++) < loop->count;)
        if (!progress_report(loop->progress, index, &loop->errors[index]) ||
            !loop->function(loop->context, index, &loop->errors[index]))
            loop->has_failed = true;
}

static void *help(void *data)
{
    Loop *loop = data;
    work(loop);
    sem_post(&loop->finished);
    return NULL;
}

static void await_helper(Loop *loop)
{
    for (;; progress_tell_watcher()) {
        const int64_t until_us = g_get_real_time() + PROGRESS_EVERY_US;
        const struct timespec until = {until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000};
        if (sem_timedwait(&loop->finished, &until) == 0)
            return;
    }
}

bool parallel_for(guint count, ParallelFunc *function, void *context, Progress *progress,
                  GError **error)
{
    return parallel_for_on(0, count, function, context, progress, error);
}

bool parallel_for_on(guint threads, guint count, ParallelFunc *function, void *context,
                     Progress *progress, GError **error)
{
    threads = threads ? threads : g_get_num_processors();
    g_autofree GError **errors = g_new0(GError *, count + 1);
    Loop loop = {count, function, context, progress, .errors = errors};
    sem_init(&loop.finished, 0, 0);
    GThread *helpers[MOST_THREADS] = {NULL};
    for (guint i = 1; i < MIN(MIN(threads, count), MOST_THREADS); i++)
        helpers[i] = surroundings_start_thread(help, &loop);
    work(&loop);
    for (guint i = 0; i < MOST_THREADS; i++)
        if (helpers[i])
            await_helper(&loop);
    for (guint i = 0; i < MOST_THREADS; i++)
        if (helpers[i])
            g_thread_join(helpers[i]);
    sem_destroy(&loop.finished);
    for (guint i = 0; i < count; i++) {
        if (errors[i] && error && !*error)
            g_propagate_error(error, g_steal_pointer(&errors[i]));
        g_clear_error(&errors[i]);
    }
    return !loop.has_failed;
}
