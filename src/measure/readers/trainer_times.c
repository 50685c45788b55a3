#include "measure/readers/trainer_times.h"

#include <string.h>

#include "measure/readers/printed_json.h"

/* The bar's mean forgets 30% at each update, so ten leave 3% of the first step. */
enum { BAR_WARM_UP = 10, MOST_REPORTS = 10000000 };

void trainer_times_clear(TrainerTimes *times)
{
    g_clear_pointer(&times->reports, g_array_unref);
    g_clear_pointer(&times->bar_steps_us, g_array_unref);
    *times = (TrainerTimes){0};
}

/* "Map:  11%|#1   | 11/100 [01:03<05:45,  3.89s/it]" */
bool progress_bar_read(const char *line, ProgressBar *bar)
{
    const char *percent = strstr(line, "%|");
    *bar = (ProgressBar){0};
    const char *next =
        log_whole(log_after(percent ? percent + 2 : NULL, "|"), UINT32_MAX, &bar->count);
    next = log_whole(next && *next == '/' ? next + 1 : NULL, UINT32_MAX, &bar->total);
    next = log_after(next && g_str_has_prefix(next, " [") ? next : NULL, ",");
    if (!next)
        return false;
    const char *title = line + strspn(line, " \t");
    title = g_ascii_isupper(*title) ? title : skip_rank_tag(line);
    bar->has_title = title < percent && g_ascii_isalpha(*title);
    double rate = 0;
    const char *unit = *next == '?' ? next + 1 : log_real(next, &rate);
    bool is_time = unit && g_str_has_prefix(unit, "s/it");
    if (!is_time && !(unit && g_str_has_prefix(unit, "it/s")))
        return false;
    double step_us = rate <= 0 ? 0 : is_time ? rate * US_PER_S : US_PER_S / rate;
    bar->step_us = log_is_time_us(step_us) ? step_us : 0;
    return true;
}

/* Newer releases quote the numbers. */
static double member_of(const char *report, const char *key)
{
    const char *text = log_after(report, key);
    double value = 0;
    const char *rest = log_real(text && *text == '\'' ? text + 1 : text, &value);
    return rest && *rest && value < 1e18 ? value : 0;
}

bool trainer_report_read(const char *line, TrainerReport *report)
{
    const char *text = strstr(line, "{'loss':");
    if (!text || !strstr(text, "'epoch':"))
        return false;
    *report = (TrainerReport){member_of(text, "'epoch':"), member_of(text, "'train_runtime':"),
                              member_of(text, "'num_input_tokens_seen':")};
    return true;
}

static TrainerReport *last_report(const TrainerTimes *times)
{
    return times->reports ? &g_array_index(times->reports, TrainerReport, times->reports->len - 1)
                          : NULL;
}

bool trainer_times_restart_at_bar(const TrainerTimes *times, ProgressBar bar)
{
    return bar.count == 0 && !bar.has_title &&
           (times->is_closed || (times->reports && bar.total == times->bar.total));
}

bool trainer_times_restart_at_report(const TrainerTimes *times, TrainerReport report)
{
    const TrainerReport *last = last_report(times);
    return times->is_closed || (last && report.epoch > 0 && report.epoch < last->epoch);
}

void trainer_times_add_bar(TrainerTimes *times, ProgressBar bar)
{
    /* Evaluation draws its bar while that of training is unfinished. */
    bool is_settled = times->knows_total || times->reports || times->bar.count < times->bar.total;
    if (times->is_closed || (bar.has_title && !times->knows_total))
        return;
    if (times->bar.total == 0 ||
        (!is_settled && (bar.total != times->bar.total || bar.count == 0))) {
        g_clear_pointer(&times->bar_steps_us, g_array_unref);
        times->bar = (ProgressBar){.total = bar.total};
    }
    if (bar.total != times->bar.total || bar.count < times->bar.count)
        return;
    if (times->awaits_bar)
        last_report(times)->step = bar.count;
    times->awaits_bar = false;
    times->bar_steps_us = times->bar_steps_us ? times->bar_steps_us : figures_new();
    if (bar.count > times->bar.count && bar.step_us > 0 && times->bar_steps_us->len < MOST_REPORTS)
        g_array_append_val(times->bar_steps_us, bar.step_us);
    times->bar = bar;
}

void trainer_times_add_report(TrainerTimes *times, TrainerReport report)
{
    const TrainerReport *last = last_report(times);
    /* Each node may print it. */
    if (last && ((report.tokens > 0 && report.tokens <= last->tokens) ||
                 times->reports->len == MOST_REPORTS))
        return;
    times->reports = last ? times->reports : g_array_new(FALSE, FALSE, sizeof report);
    g_array_append_val(times->reports, report);
    times->awaits_bar = true;
}

bool trainer_times_close(TrainerTimes *times, const char *line)
{
    const char *text = strstr(line, "{'train_runtime':");
    double steps_per_s = member_of(text, "'train_steps_per_second':");
    if (steps_per_s <= 0 || !log_is_time_us(US_PER_S / steps_per_s))
        return false;
    times->closing_step_us = US_PER_S / steps_per_s;
    times->is_closed = true;
    return true;
}

double trainer_times_measure(const TrainerTimes *times, uint64_t interval, StepLog *log)
{
    g_autoptr(GArray) tokens = figures_new();
    for (guint i = 1; times->reports && i < times->reports->len; i++) {
        const TrainerReport *report = &g_array_index(times->reports, TrainerReport, i);
        const TrainerReport *before = report - 1;
        bool has_bars = before->step > 0 && report->step > before->step;
        double steps = (double)(has_bars ? report->step - before->step : interval);
        if (steps < 1)
            continue;
        double step_us = (report->runtime_s - before->runtime_s) * US_PER_S / steps;
        double step_tokens = (report->tokens - before->tokens) / steps;
        g_array_append_vals(log->steps_us, &step_us,
                            before->runtime_s > 0 && log_is_time_us(step_us));
        g_array_append_vals(tokens, &step_tokens, before->tokens > 0 && step_tokens > 0);
    }
    const GArray *means = times->bar_steps_us;
    if (!step_log_is_timed(log) && means && means->len > 1) {
        guint warm_up = MIN(BAR_WARM_UP, (means->len + 1) / 2);
        g_array_append_vals(log->steps_us, &g_array_index(means, double, warm_up),
                            means->len - warm_up);
    }
    return tokens->len > 0 ? spread_of(tokens).median : 0;
}
