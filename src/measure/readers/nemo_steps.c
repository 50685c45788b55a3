#include "measure/readers/nemo_steps.h"

#include <math.h>
#include <string.h>

#define TIMING "train_step_timing in s"

enum { MOST_REPORTS = 10000000, RANKS_APART_STEPS = 2 };

typedef struct {
    double step; /* negative where it is not shown */
    double step_us;
    uint64_t global_batch; /* 0 likewise */
} Report;

void nemo_steps_init(NemoSteps *steps)
{
    for (int form = 0; form < NEMO_STEPS_FORMS; form++)
        steps->reports[form] = g_array_new(FALSE, FALSE, sizeof(Report));
}

void nemo_steps_clear(NemoSteps *steps)
{
    for (int form = 0; form < NEMO_STEPS_FORMS; form++)
        g_array_unref(steps->reports[form]);
}

bool nemo_steps_are_in(const char *line)
{
    const char *name = strstr(line, "train_step_tim");
    return name && (strstr(name, TIMING) || strstr(name, "train_step_time\":"));
}

bool nemo_steps_have_any(const NemoSteps *steps)
{
    for (int form = 0; form < NEMO_STEPS_FORMS; form++)
        if (steps->reports[form]->len > 0)
            return true;
    return false;
}

static const Report *last_of(const GArray *reports)
{
    return reports->len > 0 ? &g_array_index(reports, Report, reports->len - 1) : NULL;
}

/* NEMO_STEPS_FORMS where the line is damaged. */
static NemoStepForm parse(const char *line, Report *report)
{
    static const struct {
        const char *time;
        const char *step;
        NemoStepForm form;
    } wordings[] = {
        {"\"train_step_time\":", "\"step\":", NEMO_STEPS_MLPERF},
        {TIMING "\":", "\"step\":", NEMO_STEPS_MLPERF},
        {TIMING ":", "global_step:", NEMO_STEPS_LINES},
        {TIMING " :", "global_step :", NEMO_STEPS_BARS}, /* DLLogger's, with more digits */
        {TIMING "=", "global_step=", NEMO_STEPS_BARS},
    };
    *report = (Report){-1};
    if (strstr(line, TIMING ": ["))
        return NEMO_STEPS_LIST;
    for (size_t i = 0; i < G_N_ELEMENTS(wordings); i++) {
        double step_s = 0;
        const char *rest = log_real(log_after(line, wordings[i].time), &step_s);
        report->step_us = step_s * US_PER_S;
        if (!rest || !strchr(" ,]}", *rest) || !log_is_time_us(report->step_us))
            continue;
        if (!log_real(log_after(line, wordings[i].step), &report->step))
            log_real(log_after(line, ", iteration"), &report->step);
        log_whole(log_after(line, "| global_batch_size:"), UINT32_MAX, &report->global_batch);
        return wordings[i].form;
    }
    return NEMO_STEPS_FORMS;
}

bool nemo_steps_restart(const NemoSteps *steps, const char *line)
{
    Report report;
    NemoStepForm form = parse(line, &report);
    const Report *last = form < NEMO_STEPS_FORMS ? last_of(steps->reports[form]) : NULL;
    return last && report.step >= 0 && report.step + RANKS_APART_STEPS < last->step;
}

static void take_list(GArray *reports, const char *text)
{
    g_array_set_size(reports, 0);
    for (double step_s = 0; (text = log_real(text, &step_s)) && strchr(",]", *text) && *text;) {
        const Report report = {reports->len, step_s * US_PER_S};
        g_array_append_vals(reports, &report, log_is_time_us(report.step_us));
        text += strspn(text, ", ");
    }
}

LineKind nemo_steps_take(NemoSteps *steps, const char *line)
{
    Report report;
    NemoStepForm form = parse(line, &report);
    if (form == NEMO_STEPS_FORMS)
        return LINE_DAMAGED;
    GArray *reports = steps->reports[form];
    if (form == NEMO_STEPS_LIST) {
        take_list(reports, log_after(line, TIMING ": ["));
        return LINE_TAKEN;
    }
    /* A bar is drawn again and again, also while the model is validated. */
    const Report *last = last_of(reports);
    bool is_repeat = last && (report.step >= 0 ? report.step <= last->step
                                               : form == NEMO_STEPS_BARS &&
                                                     !islessgreater(report.step_us, last->step_us));
    if (is_repeat || reports->len == MOST_REPORTS)
        return LINE_KNOWN;
    g_array_append_val(reports, report);
    return LINE_TAKEN;
}

static void add_after_warm_up(const GArray *reports, uint64_t warm_up_steps, Notes *notes,
                              StepLog *log)
{
    double first = g_array_index(reports, Report, 0).step;
    uint64_t global_batch = last_of(reports)->global_batch;
    if (global_batch > 0)
        step_log_set_count(log, "global-batch", global_batch, 1);
    for (guint i = 1; i < reports->len; i++) {
        const Report *report = &g_array_index(reports, Report, i);
        if (report->global_batch != global_batch)
            notes_add(notes, "%s: the batch changes, so only the steps at its last size count",
                      log->job->values->source);
        else if (MAX(report->step - first, i) >= (double)warm_up_steps)
            g_array_append_vals(log->steps_us, &report->step_us, 1);
    }
}

void nemo_steps_move(NemoSteps *steps, uint64_t averaged, Notes *notes, StepLog *log)
{
    for (int form = 0; form < NEMO_STEPS_FORMS; form++) {
        GArray *reports = steps->reports[form];
        if (reports->len > 0 && !step_log_is_timed(log))
            add_after_warm_up(reports, form >= NEMO_STEPS_BARS ? averaged : 1, notes, log);
        g_array_set_size(reports, 0);
    }
}
