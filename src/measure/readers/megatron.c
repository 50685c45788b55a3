/* Megatron-LM's log: its arguments, and a report of the mean step time every few iterations. */
#include <string.h>

#include "base/units.h"
#include "measure/readers/megatron_job.h"
#include "measure/readers/reader.h"

enum { MOST_REPORTS = 10000000, MOST_LAUNCHES = 10000 };

#define ELAPSED "elapsed time per iteration (ms):"

typedef struct {
    uint64_t iteration;
    uint64_t global_batch; /* 0 where it is not shown */
    double step_us;
    double busy_us; /* 0 likewise */
} Report;

/* A log may hold several launches of a job, or of different jobs. This is of the latest. */
typedef struct {
    Arguments arguments;
    GArray *reports;
    double memory_mib;
    unsigned launches;
} Launch;

static void start(void *state)
{
    Launch *current = state;
    arguments_init(&current->arguments);
    current->reports = g_array_new(FALSE, FALSE, sizeof(Report));
}

static void clear(void *state)
{
    Launch *current = state;
    arguments_clear(&current->arguments);
    g_array_unref(current->reports);
}

/* The first report is warm-up. Newer releases add one for the first iteration alone, which the
 * next one counts again. */
static guint count_warm_up(const Launch *current)
{
    const Report *reports = (const Report *)(const void *)current->reports->data;
    guint count = current->reports->len;
    if (count < 2)
        return count;
    uint64_t interval = arguments_count(&current->arguments, "log_interval");
    if (interval == 0)
        interval = count > 2                   ? reports[2].iteration - reports[1].iteration
                   : reports[0].iteration == 1 ? reports[1].iteration
                                               : 1;
    return reports[1].iteration - reports[0].iteration < interval ? 2 : 1;
}

/* While the batch ramps up, only the steps at its last size are of one job. */
static void add_reports(const Launch *current, const Reading *reading, StepLog *log)
{
    const GArray *reports = current->reports;
    if (reports->len == 0)
        return;
    uint64_t global_batch = g_array_index(reports, Report, reports->len - 1).global_batch;
    if (global_batch > 0)
        step_log_set_count(log, "global-batch", global_batch, 1);
    for (guint i = count_warm_up(current); i < reports->len; i++) {
        const Report *report = &g_array_index(reports, Report, i);
        if (report->global_batch != global_batch && report->global_batch && global_batch) {
            notes_add(reading->notes,
                      "%s: the batch changes, so only the steps at its last size count",
                      reading->place.source);
            continue;
        }
        g_array_append_vals(log->steps_us, &report->step_us, 1);
        g_array_append_vals(log->busy_us, &report->busy_us, report->busy_us > 0);
    }
}

static void end_launch(Launch *current, const Reading *reading)
{
    StepLog *log = step_log_new(reading->place.source);
    megatron_describe_model(&current->arguments, log->job->values, reading->notes);
    megatron_describe_training(&current->arguments, log->job->values, reading->notes);
    add_reports(current, reading, log);
    log->memory_bytes = current->memory_mib * BYTES_PER_MIB;
    log->is_memory_allocated = true;
    g_ptr_array_add(reading->measurements->steps, log);
    g_array_set_size(current->reports, 0);
    current->launches++;
}

static LineKind take_report(Launch *current, const Reading *reading, const char *line)
{
    Report report = {0};
    double step_ms = 0;
    const char *next = log_whole(log_after(line, "iteration "), UINT64_MAX, &report.iteration);
    next = log_real(log_after(next && *next == '/' ? next : NULL, ELAPSED), &step_ms);
    report.step_us = step_ms * US_PER_MS;
    if (!next || !g_str_has_prefix(next, " |") || !log_is_time_us(report.step_us))
        return LINE_DAMAGED;
    next = log_whole(log_after(next, "global batch size:"), UINT32_MAX, &report.global_batch);
    report.global_batch = next && *next == ' ' ? report.global_batch : 0;
    GArray *reports = current->reports;
    const Report *last = reports->len ? &g_array_index(reports, Report, reports->len - 1) : NULL;
    if (last && last->iteration == report.iteration)
        return LINE_KNOWN;
    if (reports->len == MOST_REPORTS || current->launches == MOST_LAUNCHES)
        return LINE_OTHER;
    if (last && last->iteration > report.iteration)
        end_launch(current, reading);
    g_array_append_val(reports, report);
    return LINE_TAKEN;
}

/* Older releases follow a report with the last rank's timers. */
static void take_timers(Launch *current, const char *line)
{
    static const char *const timers[] = {
        "| forward-compute:", "| backward-compute:", "| optimizer:"};
    double sum_us = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(timers); i++) {
        double time_ms = 0;
        const char *rest = log_real(log_after(line, timers[i]), &time_ms);
        if (!rest || *rest != ' ')
            return;
        sum_us += time_ms * US_PER_MS;
    }
    if (current->reports->len > 0 && log_is_time_us(sum_us))
        g_array_index(current->reports, Report, current->reports->len - 1).busy_us = sum_us;
}

static void take_memory(Launch *current, const char *line)
{
    double peak_mib = 0;
    while ((line = log_real(log_after(line, "max allocated:"), &peak_mib)))
        if (*line == ' ' && peak_mib * BYTES_PER_MIB <= (double)LIMIT_MESSAGE_BYTES)
            current->memory_mib = MAX(current->memory_mib, peak_mib);
}

/* What is worked out after the dump, or shown without one. */
static bool take_figure(Launch *current, const char *line, uint64_t number)
{
    static const char *const figures[][3] = {
        {"using world size:", "using world size:", "world_size"},
        {"padded vocab (size:", "(new size:", "padded_vocab_size"},
        {"number of parameters on", "rank (0, 0):", FIRST_RANK_PARAMETERS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const char *found = strstr(line, figures[i][0]);
        uint64_t count = 0;
        if (log_whole(log_after(found, figures[i][1]), UINT64_MAX, &count))
            arguments_set_count(&current->arguments, figures[i][2], count, number);
        if (found)
            return true;
    }
    return false;
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Launch *current = state;
    if (strstr(line, "| consumed samples:") || strstr(line, ELAPSED))
        return take_report(current, reading, line);
    if (strstr(line, "time (ms) |") || strstr(line, "memory (MB) |")) {
        take_timers(current, line);
        take_memory(current, line);
        return LINE_KNOWN;
    }
    bool opens_job =
        arguments_opens_dump(line) || strstr(line, "_ARGS: ") || strstr(line, "using world size:");
    if (opens_job && current->reports->len > 0 && current->launches < MOST_LAUNCHES) {
        end_launch(current, reading);
        arguments_clear(&current->arguments);
        arguments_init(&current->arguments);
        current->memory_mib = 0;
    }
    if (take_figure(current, line, reading->place.line))
        return LINE_KNOWN;
    return arguments_take_line(&current->arguments, line, reading->place.line);
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    end_launch(state, reading);
    return true;
}

const Reader megatron_reader = {
    .format = "megatron",
    .subject = SUBJECT_STEP,
    .state_size = sizeof(Launch),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
};
