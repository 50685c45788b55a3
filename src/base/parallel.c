#include "base/parallel.h"

#include "base/surroundings.h"

enum { MOST_THREADS = 256 };

typedef struct {
    guint count;
    ParallelFunc *function;
    void *context;
    Progress *progress;
    atomic_uint next;
    atomic_bool has_failed;
    GError **errors;       /* by index */
    GAsyncQueue *finished; /* an item for each helper that has */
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
    g_async_queue_push(loop->finished, loop);
    return NULL;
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
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    Loop loop = {count, function, context, progress, .errors = errors, .finished = finished};
    /* GLib sets up a lock for its first error, in a way that race detectors take for a race. */
    g_error_free(g_error_new_literal(STEPSIM_ERROR, ERROR_INPUT, ""));
    GThread *helpers[MOST_THREADS] = {NULL};
    for (guint i = 1; i < MIN(MIN(threads, count), MOST_THREADS); i++)
        helpers[i] = surroundings_start_thread(help, &loop);
    work(&loop);
    for (guint i = 0; i < MOST_THREADS; i++)
        while (helpers[i] && !g_async_queue_timeout_pop(finished, PROGRESS_EVERY_US))
            progress_tell_watcher();
    for (guint i = 0; i < MOST_THREADS; i++)
        if (helpers[i])
            g_thread_join(helpers[i]);
    for (guint i = 0; i < count; i++) {
        if (errors[i] && error && !*error)
            g_propagate_error(error, g_steal_pointer(&errors[i]));
        g_clear_error(&errors[i]);
    }
    return !loop.has_failed;
}
