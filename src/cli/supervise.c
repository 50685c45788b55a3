#include "cli/supervise.h"

#include <ev.h>
#include <signal.h>
#include <stdio.h>

#include "base/units.h"
#include "cli/terminal.h"

/* Work that ends sooner shows no progress at all. */
#define FIRST_DRAW_S 0.5
#define REDRAW_S 0.2

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static int stop_signal;

typedef struct {
    WorkFunc *work;
    void *data;
    GError **error;
    bool has_succeeded;
    Progress progress;
    struct ev_loop *loop;
    ev_async finished;
    ev_timer redraw;
    ev_signal signals[G_N_ELEMENTS(stop_signals)];
    bool has_drawn;
} Supervisor;

static void *run_work(void *data)
{
    Supervisor *supervisor = data;
    supervisor->has_succeeded =
        supervisor->work(supervisor->data, &supervisor->progress, supervisor->error);
    ev_async_send(supervisor->loop, &supervisor->finished);
    return NULL;
}

static void on_finished(struct ev_loop *loop, G_GNUC_UNUSED ev_async *watcher,
                        G_GNUC_UNUSED int events)
{
    ev_break(loop, EVBREAK_ALL);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, G_GNUC_UNUSED int events)
{
    Supervisor *supervisor = ev_userdata(loop);
    stop_signal = watcher->signum;
    supervisor->progress.stop = true;
    ev_signal_stop(loop, watcher);
}

static void on_redraw(struct ev_loop *loop, G_GNUC_UNUSED ev_timer *watcher,
                      G_GNUC_UNUSED int events)
{
    Supervisor *supervisor = ev_userdata(loop);
    const char *activity = supervisor->progress.activity;
    double done = (double)supervisor->progress.done;
    double total = (double)supervisor->progress.total;
    if (!activity)
        return;
    supervisor->has_drawn = true;
    fprintf(stderr, "\r\033[K%s", activity);
    if (total > 0)
        fprintf(stderr, " %.0f%%", 100 * MIN(done / total, 1));
    uint64_t best_ns = supervisor->progress.best_ns;
    if (best_ns > 0)
        fprintf(stderr, ", best so far %s", units_format_time((double)best_ns).text);
    fputs(" (Ctrl-C stops)", stderr);
}

static void watch_signals(Supervisor *supervisor)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        struct sigaction before;
        sigaction(stop_signals[i], NULL, &before);
        ev_signal_init(&supervisor->signals[i], on_signal, stop_signals[i]);
        /* nohup has asked that a hang-up change nothing. */
        if (stop_signals[i] != SIGHUP || before.sa_handler != SIG_IGN)
            ev_signal_start(supervisor->loop, &supervisor->signals[i]);
    }
}

bool supervise(WorkFunc *work, void *data, GError **error)
{
    Supervisor supervisor = {work, data, error, .loop = ev_loop_new(EVFLAG_NOENV)};
    if (!supervisor.loop)
        return work(data, NULL, error);
    ev_set_userdata(supervisor.loop, &supervisor);
    ev_async_init(&supervisor.finished, on_finished);
    ev_async_start(supervisor.loop, &supervisor.finished);
    ev_timer_init(&supervisor.redraw, on_redraw, FIRST_DRAW_S, REDRAW_S);
    if (terminal_shows_progress())
        ev_timer_start(supervisor.loop, &supervisor.redraw);
    watch_signals(&supervisor);

    GThread *thread = g_thread_try_new("work", run_work, &supervisor, NULL);
    if (thread) {
        ev_run(supervisor.loop, 0);
        g_thread_join(thread);
    }
    if (supervisor.has_drawn)
        fputs("\r\033[K", stderr);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        ev_signal_stop(supervisor.loop, &supervisor.signals[i]);
    ev_loop_destroy(supervisor.loop);
    /* A login node may allow no more threads; the work can still be done, unwatched. */
    return thread ? supervisor.has_succeeded : work(data, NULL, error);
}

int supervise_stop_signal(void)
{
    return stop_signal;
}
