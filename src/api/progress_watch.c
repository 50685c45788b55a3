#include "api/progress_watch.h"

#include "base/surroundings.h"

#define REPORT_EVERY_US (100 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    void (*work)(void *data);
    void *data;
    GAsyncQueue *finished;
} Worker;

static void *run_work(void *data)
{
    Worker *worker = data;
    worker->work(worker->data);
    g_async_queue_push(worker->finished, worker);
    return NULL;
}

static void report(Progress *progress, Watcher watcher)
{
    const char *activity = progress->activity;
    const StepsimProgress now = {activity ? activity : "working", progress->done, progress->total,
                                 progress->best_ns};
    if (!watcher.function(&now, watcher.data))
        progress->stop = true;
}

void progress_watch(Progress *progress, Watcher watcher, void (*work)(void *data), void *data)
{
    g_autoptr(GAsyncQueue) finished = watcher.function ? g_async_queue_new() : NULL;
    Worker worker = {work, data, finished};
    GThread *thread = finished ? surroundings_start_thread(run_work, &worker) : NULL;
    if (!thread) {
        work(data);
        return;
    }
    while (!g_async_queue_timeout_pop(finished, REPORT_EVERY_US))
        report(progress, watcher);
    g_thread_join(thread);
}
