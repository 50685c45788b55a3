#include "cli/watch_loop.h"

#include <ev.h>
#include <math.h>
#include <signal.h>

#include "base/units.h"
#include "cli/terminal.h"
#include "cli/watch_terminal.h"
#include "report/text_table.h"
#include "watch/records.h"
#include "watch/screen/view.h"

/* Logs are polled, as inotify does not see what other hosts write to a shared file system. */
#define LOG_POLL_S 0.05

enum { PLAIN_WIDTH = 100 };

static const int signal_numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};

typedef struct {
    Watch *watch;
    LoopOptions options;
    struct ev_loop *events;
    ev_timer sampler;
    ev_timer log_poll;
    ev_idle log_backlog;
    ev_io keys;
    ev_signal signals[G_N_ELEMENTS(signal_numbers)];
    Terminal *terminal; /* NULL where the output is lines */
    View view;
    guint printed_notes;
    bool has_ended;
    bool has_recording_failed;
    int stop_signal;
    GError *error;
} Loop;

static void end(Loop *loop)
{
    loop->has_ended = true;
    ev_break(loop->events, EVBREAK_ALL);
}

static void paint(Loop *loop)
{
    if (!loop->terminal)
        return;
    g_autoptr(Canvas) canvas = watch_terminal_canvas(loop->terminal);
    view_draw(&loop->view, loop->watch, canvas);
    watch_terminal_paint(loop->terminal, canvas);
}

static void print_new_notes(Loop *loop)
{
    Notes *notes = loop->watch->notes;
    g_autofree char *problem =
        loop->watch->follower ? follower_problem(loop->watch->follower) : NULL;
    if (problem)
        notes_add(notes, "%s", problem);
    while (loop->printed_notes < notes->lines->len)
        text_write_line(stderr, "note: %s", (char *)notes->lines->pdata[loop->printed_notes++]);
}

static void print_table(const Watch *watch, bool is_first)
{
    int width = watch_terminal_width();
    g_autofree char *text =
        view_text(watch, width > 0 ? width : PLAIN_WIDTH, watch_terminal_has_unicode());
    printf("%s%s", is_first ? "" : "\n", text);
}

static void print_records(Loop *loop)
{
    g_autoptr(json_object) records = records_of_interval(loop->watch);
    if (loop->options.format == FORMAT_CSV) {
        records_write_csv(stdout, loop->watch, records);
        return;
    }
    json_object *first = json_object_array_get_idx(records, 0);
    if (first && loop->options.preamble) {
        json_add_notes(first, loop->watch->notes);
        json_object_object_foreach(loop->options.preamble, key, member)
            json_object_object_add(first, key, json_object_get(member));
        loop->options.preamble = NULL;
    }
    records_write_json_lines(stdout, records);
}

static bool show_interval(Loop *loop)
{
    if (loop->terminal) {
        paint(loop);
        return true;
    }
    print_new_notes(loop);
    if (loop->options.format == FORMAT_TABLE)
        print_table(loop->watch, loop->watch->monitor->interval_count == 1);
    else
        print_records(loop);
    return terminal_flush(&loop->error);
}

static void on_sample(struct ev_loop *events, G_GNUC_UNUSED ev_timer *watcher,
                      G_GNUC_UNUSED int kinds)
{
    Loop *loop = ev_userdata(events);
    const Monitor *monitor = loop->watch->monitor;
    Clock clock = monitor->options.clock;
    int64_t length_ns = clock.now_ns(clock.data) - monitor->start_ns - monitor->elapsed_ns;
    /* A timer that was held up fires twice running, and so short an interval is all noise. */
    if (loop->has_ended || (double)length_ns < loop->watch->interval_s * NS_PER_S / 2)
        return;
    loop->has_recording_failed = !watch_sample(loop->watch, &loop->error);
    if (loop->has_recording_failed || !show_interval(loop) ||
        monitor->interval_count == loop->options.count)
        end(loop);
}

/* While the logs have more, they are read whenever there is nothing else to do. */
static void read_logs(Loop *loop)
{
    if (follower_read(loop->watch->follower))
        ev_idle_start(loop->events, &loop->log_backlog);
    else
        ev_idle_stop(loop->events, &loop->log_backlog);
}

static void on_log_poll(struct ev_loop *events, G_GNUC_UNUSED ev_timer *watcher,
                        G_GNUC_UNUSED int kinds)
{
    read_logs(ev_userdata(events));
}

static void on_log_backlog(struct ev_loop *events, G_GNUC_UNUSED ev_idle *watcher,
                           G_GNUC_UNUSED int kinds)
{
    read_logs(ev_userdata(events));
}

static void on_keys(struct ev_loop *events, G_GNUC_UNUSED ev_io *watcher, G_GNUC_UNUSED int kinds)
{
    Loop *loop = ev_userdata(events);
    if (watch_terminal_has_hung_up(loop->terminal)) {
        loop->stop_signal = SIGHUP;
        end(loop);
        return;
    }
    for (int key;
         !loop->has_ended && (key = watch_terminal_key(loop->terminal)) != PRESS_NOTHING;) {
        if (!view_press(&loop->view, loop->watch, key))
            end(loop);
        paint(loop);
    }
    if (islessgreater(loop->sampler.repeat, loop->watch->interval_s)) {
        loop->sampler.repeat = loop->watch->interval_s;
        ev_timer_again(events, &loop->sampler);
    }
}

/* Gives the terminal back, and then stops as Ctrl-Z would have. */
static void suspend(Loop *loop, ev_signal *watcher)
{
    if (loop->terminal)
        watch_terminal_suspend(loop->terminal);
    ev_signal_stop(loop->events, watcher);
    raise(SIGTSTP);
    ev_signal_start(loop->events, watcher);
}

static void on_signal(struct ev_loop *events, ev_signal *watcher, G_GNUC_UNUSED int kinds)
{
    Loop *loop = ev_userdata(events);
    if (watcher->signum == SIGTSTP)
        suspend(loop, watcher);
    if (watcher->signum == SIGTSTP || watcher->signum == SIGWINCH) {
        paint(loop);
        return;
    }
    loop->stop_signal = watcher->signum;
    end(loop);
}

/* A write to a reader that has stalled must give way to the signal, not start again. */
static void let_interrupt(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    action.sa_flags &= ~SA_RESTART;
    sigaction(number, &action, NULL);
}

static void start_signals(Loop *loop)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++) {
        struct sigaction before;
        sigaction(signal_numbers[i], NULL, &before);
        ev_signal_init(&loop->signals[i], on_signal, signal_numbers[i]);
        if (signal_numbers[i] != SIGHUP || before.sa_handler != SIG_IGN)
            ev_signal_start(loop->events, &loop->signals[i]);
        if (signal_numbers[i] != SIGTSTP && signal_numbers[i] != SIGWINCH)
            let_interrupt(signal_numbers[i]);
    }
}

static void start_timers(Loop *loop)
{
    ev_now_update(loop->events);
    ev_timer_init(&loop->sampler, on_sample, loop->watch->interval_s, loop->watch->interval_s);
    ev_timer_start(loop->events, &loop->sampler);
    ev_timer_init(&loop->log_poll, on_log_poll, LOG_POLL_S, LOG_POLL_S);
    ev_idle_init(&loop->log_backlog, on_log_backlog);
    if (loop->watch->follower)
        ev_timer_start(loop->events, &loop->log_poll);
}

static void start_output(Loop *loop)
{
    if (loop->options.format == FORMAT_TABLE)
        loop->terminal = watch_terminal_open();
    if (loop->options.format == FORMAT_CSV)
        records_write_csv_header(stdout, loop->watch);
    if (!loop->terminal) {
        print_new_notes(loop);
        fflush(stdout);
        return;
    }
    paint(loop);
    ev_io_init(&loop->keys, on_keys, watch_terminal_key_fd(loop->terminal), EV_READ);
    if (loop->keys.fd >= 0)
        ev_io_start(loop->events, &loop->keys);
}

static void finish(Loop *loop)
{
    Watch *watch = loop->watch;
    if (watch->recording && !loop->has_recording_failed)
        recording_finish(watch->recording, loop->error ? NULL : &loop->error);
    if (loop->terminal) {
        ev_io_stop(loop->events, &loop->keys);
        watch_terminal_close(loop->terminal);
        /* The screen is gone with the program, and a run that ends by itself should leave a result.
         */
        if (loop->options.count > 0 && watch->monitor->interval_count == loop->options.count)
            print_table(watch, true);
    }
    g_ptr_array_remove_range(watch->notes->lines, 0, loop->printed_notes);
    view_clear(&loop->view);
    for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++)
        ev_signal_stop(loop->events, &loop->signals[i]);
    ev_loop_destroy(loop->events);
}

bool watch_loop_run(Watch *watch, const LoopOptions *options, int *stop_signal, GError **error)
{
    Loop loop = {watch, *options, ev_loop_new(EVFLAG_NOENV)};
    if (!loop.events)
        return fail(error, ERROR_WRITE, "cannot start an event loop");
    ev_set_userdata(loop.events, &loop);
    start_signals(&loop);
    start_timers(&loop);
    start_output(&loop);
    ev_run(loop.events, 0);
    finish(&loop);
    *stop_signal = loop.stop_signal;
    if (loop.error)
        g_propagate_error(error, loop.error);
    return !loop.error;
}
