/* Megatron-LM's log: its arguments, and a report of the mean step time every few iterations. */
#include <string.h>

#include "base/units.h"
#include "measure/readers/megatron_arguments.h"
#include "measure/readers/megatron_job.h"
#include "measure/readers/reader.h"

enum { MOST_REPORTS = 10000000, MOST_LAUNCHES = 10000 };

/* As Megatron-LM has it, then BigScience's fork, and then Argonne's. */
static const struct {
    const char *label;
    double unit_us;
} elapsed_labels[] = {{"elapsed time per iteration (ms):", US_PER_MS},
                      {"elapsed time per iteration (s):", US_PER_S},
                      {"elapsed_time_per_iteration_ms=", US_PER_MS}};

typedef struct {
    uint64_t iteration;
    uint64_t global_batch; /* 0 where it is not shown */
    uint64_t seq;          /* likewise */
    double step_us;
    double busy_us; /* 0 likewise */
} Report;

/* A log may hold several launches of a job, or of different jobs. This is of the latest. */
typedef struct {
    LoggedArguments arguments;
    GArray *reports;
    double memory_mib;
    unsigned launches;
} Launch;

static void start(void *state)
{
    Launch *current = state;
    current->reports = g_array_new(FALSE, FALSE, sizeof(Report));
}

static void clear(void *state)
{
    Launch *current = state;
    logged_arguments_clear(&current->arguments);
    g_array_unref(current->reports);
}

/* The first report is warm-up. Newer releases add one for the first iteration alone, which the
 * next one counts again. */
static guint count_warm_up(const Launch *current, const Settings *arguments)
{
    const Report *reports = (const Report *)(const void *)current->reports->data;
    guint count = current->reports->len;
    if (count < 2)
        return count;
    const Setting *stated = settings_find(arguments, "log_interval");
    uint64_t interval = 0;
    log_whole(stated ? stated->text : NULL, UINT32_MAX, &interval);
    if (interval == 0)
        interval = count > 2                   ? reports[2].iteration - reports[1].iteration
                   : reports[0].iteration == 1 ? reports[1].iteration
                                               : 1;
    return reports[1].iteration - reports[0].iteration < interval ? 2 : 1;
}

static bool differ(uint64_t size, uint64_t other)
{
    return size > 0 && other > 0 && size != other;
}

/* While the batch or the sequence grows, only the steps at its last size are of one job. */
static void add_reports(const Launch *current, guint warm_up, const Reading *reading, StepLog *log)
{
    const GArray *reports = current->reports;
    if (reports->len == 0)
        return;
    const Report *last = &g_array_index(reports, Report, reports->len - 1);
    if (last->global_batch > 0)
        step_log_set_count(log, "global-batch", last->global_batch, 1);
    if (last->seq > 0)
        step_log_set_count(log, "seq", last->seq, 1);
    for (guint i = warm_up; i < reports->len; i++) {
        const Report *report = &g_array_index(reports, Report, i);
        bool has_other_batch = differ(report->global_batch, last->global_batch);
        if (has_other_batch || differ(report->seq, last->seq)) {
            notes_add(reading->notes,
                      "%s: the %s changes, so only the steps at its last size count",
                      reading->place.source, has_other_batch ? "batch" : "sequence");
            continue;
        }
        g_array_append_vals(log->steps_us, &report->step_us, 1);
        g_array_append_vals(log->busy_us, &report->busy_us, report->busy_us > 0);
    }
}

static void end_launch(Launch *current, const Reading *reading)
{
    StepLog *log = step_log_new(reading->place.source);
    g_autoptr(Settings) arguments =
        logged_arguments_gather(&current->arguments, reading->place.source);
    step_log_describe(log,
                      logged_arguments_are_whole(&current->arguments)
                          ? megatron_log_describe
                          : megatron_log_describe_fragment,
                      arguments, reading->notes);
    add_reports(current, count_warm_up(current, arguments), reading, log);
    log->memory_bytes = current->memory_mib * BYTES_PER_MIB;
    log->is_memory_allocated = true;
    g_ptr_array_add(reading->measurements->steps, log);
    g_array_set_size(current->reports, 0);
    current->launches++;
}

/* The count after the first of the labels that the text has; 0 where it is absent or cut off. */
static uint64_t size_after(const char *text, const char *const *labels)
{
    uint64_t size = 0;
    const char *rest = NULL;
    for (; *labels && !rest; labels++)
        rest = log_whole(log_after(text, *labels), UINT32_MAX, &size);
    return rest && *rest == ' ' ? size : 0;
}

static bool is_report(const char *line)
{
    bool has_time = false;
    for (size_t i = 0; i < G_N_ELEMENTS(elapsed_labels) && !has_time; i++)
        has_time = strstr(line, elapsed_labels[i].label) != NULL;
    return has_time || strstr(line, "| consumed samples:");
}

static bool parse_report(const char *line, Report *report)
{
    static const char *const batches[] = {"global batch size:", "global_batch_size=", NULL};
    static const char *const sequences[] = {
        "curriculum seqlen:", "curriculum_seqlen=", "actual seqlen:", "actual_seqlen=", NULL};
    const char *number = log_after(line, "iteration=");
    const char *next =
        log_whole(number ? number : log_after(line, "iteration "), UINT64_MAX, &report->iteration);
    const char *rest = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(elapsed_labels) && !rest && next && *next == '/'; i++) {
        rest = log_real(log_after(next, elapsed_labels[i].label), &report->step_us);
        report->step_us *= elapsed_labels[i].unit_us;
    }
    report->global_batch = size_after(rest, batches);
    report->seq = size_after(rest, sequences);
    return rest && g_str_has_prefix(rest, " |") && log_is_time_us(report->step_us);
}

static LineKind take_report(Launch *current, const Reading *reading, const char *line)
{
    Report report = {0};
    if (!parse_report(line, &report))
        return LINE_DAMAGED;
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

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Launch *current = state;
    if (is_report(line))
        return take_report(current, reading, line);
    if (strstr(line, "time (ms) |") || strstr(line, "memory (MB) |")) {
        take_timers(current, line);
        take_memory(current, line);
        return LINE_KNOWN;
    }
    bool opens_job = logged_arguments_open_dump(line) || strstr(line, "_ARGS: ") ||
                     strstr(line, "using world size:");
    if (opens_job && current->reports->len > 0 && current->launches < MOST_LAUNCHES) {
        end_launch(current, reading);
        logged_arguments_clear(&current->arguments);
        current->memory_mib = 0;
    }
    return logged_arguments_take(&current->arguments, line, reading->place);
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
