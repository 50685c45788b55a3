#include "cli/supervise.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "base/units.h"
#include "cli/terminal.h"

/* Work that ends within half a second shows no progress at all. */
enum { SILENT_REPORTS = 4 };

/* `timeout` signals the process and then its group, so one request can come twice. */
enum { ECHO_MS = 500 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static _Atomic(StepsimCall *) running;
static atomic_int stop_signal;
static atomic_llong first_signal_ms;

static void on_signal(int number)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000;
    long long first_ms = 0;
    if (atomic_compare_exchange_strong(&first_signal_ms, &first_ms, now_ms)) {
        stop_signal = number;
        stepsim_call_stop(running); // NOLINT(bugprone-signal-handler,cert-sig30-c): made for this
    } else if (now_ms - first_ms > ECHO_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static bool draw(const StepsimProgress *progress, void *data)
{
    unsigned *reports = data;
    if (++*reports <= SILENT_REPORTS)
        return true;
    fprintf(stderr, "\r\033[K%s", progress->activity);
    if (progress->total > 0)
        fprintf(stderr, " %.0f%%", 100 * MIN((double)progress->done / (double)progress->total, 1));
    if (progress->best_ns > 0)
        fprintf(stderr, ", best so far %s", units_format_time((double)progress->best_ns).text);
    fputs(" (Ctrl-C stops)", stderr);
    return true;
}

StepsimStatus supervise(StepsimCall *call)
{
    const struct sigaction stopping = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction before[G_N_ELEMENTS(stop_signals)];
    running = call;
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        sigaction(stop_signals[i], NULL, &before[i]);
        /* nohup has asked that a hang-up change nothing. */
        if (stop_signals[i] != SIGHUP || before[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &stopping, NULL);
    }
    unsigned reports = 0;
    stepsim_call_on_progress(call, terminal_shows_progress() ? draw : NULL, &reports);
    StepsimStatus status = stepsim_call_run(call);
    stepsim_call_on_progress(call, NULL, NULL);
    if (reports > SILENT_REPORTS)
        fputs("\r\033[K", stderr);
    /* After a signal the handler stays, as its echo may come while the result is printed. */
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals) && !stop_signal; i++)
        sigaction(stop_signals[i], &before[i], NULL);
    return status;
}

int supervise_stop_signal(void)
{
    return stop_signal;
}
