/* Megatron-Bridge's log: its own configuration, and then Megatron-LM's reports. */
#include <string.h>

#include "launch/format.h"
#include "measure/readers/printed_config.h"
#include "measure/readers/reader.h"

#define YAML_HEADING "------- Task Configuration -------"
#define SUMMARY_HEADING "Configuration Summary (Non-Default Values"

enum { MOST_RUNS = 10000, MOST_REPORTS = 10000000, LONGEST_NAME = 80 };

extern const Reader megatron_reader;

/* A log may hold several runs. This is of the latest. */
typedef struct {
    Settings *settings; /* NULL until a line is Bridge's */
    PrintedYaml yaml;
    bool is_in_summary;
    char section[LONGEST_NAME];
    void *megatron; /* the state of that reader */
    bool has_reports;
    GArray *steps_us; /* the first rank's; Megatron's reports are the last rank's */
    uint64_t micro_batches;
    double memory_bytes;
    unsigned ended_runs;
} Run;

static void clear(void *state)
{
    Run *run = state;
    if (!run->settings)
        return;
    settings_free(run->settings);
    printed_yaml_clear(&run->yaml);
    megatron_reader.clear(run->megatron);
    g_free(run->megatron);
    g_array_unref(run->steps_us);
}

static void begin_run(Run *run, const Reading *reading)
{
    clear(run);
    *run = (Run){settings_new(reading->place.source, SYNTAX_LOG),
                 .megatron = g_malloc0(megatron_reader.state_size), .steps_us = figures_new(),
                 .ended_runs = run->ended_runs};
    megatron_reader.start(run->megatron);
}

static void close_yaml(Run *run, const Reading *reading, bool is_cut_off)
{
    g_autoptr(GError) error = NULL;
    if (run->yaml.text && !printed_yaml_close(&run->yaml, is_cut_off, run->settings, &error))
        notes_add(reading->notes, "%s, so it is not used", error->message);
}

static void set_job(const Run *run, const StatedJob *job, StepLog *log)
{
    uint64_t batch = stated_job_count(log->job, "global-batch", 0);
    stated_job_free(log->job);
    log->job = stated_job_new(job->values->source);
    stated_job_fill(log->job, job, NULL);
    uint64_t rank_batch = run->micro_batches * stated_job_count(log->job, "micro-batch", 0);
    uint64_t stated = stated_job_count(log->job, "global-batch", 0);
    if (rank_batch > 0 && stated > 0 && stated % rank_batch == 0)
        step_log_set_count(log, STATED_DP, stated / rank_batch, 1);
    if (batch > 0)
        step_log_set_count(log, "global-batch", batch, 1);
    log->memory_bytes = MAX(log->memory_bytes, run->memory_bytes);
    log->is_memory_allocated = true;
}

/* Megatron's reader finds the steps, and each of its logs gets this job. */
static void end_run(Run *run, const Reading *reading)
{
    GPtrArray *logs = reading->measurements->steps;
    guint first = logs->len;
    if (run->has_reports) {
        megatron_reader.finish(reading, run->megatron, NULL);
    } else {
        StepLog *log = step_log_new(reading->place.source);
        for (guint i = 1; i < run->steps_us->len; i++)
            g_array_append_vals(log->steps_us, &g_array_index(run->steps_us, double, i), 1);
        g_ptr_array_add(logs, log);
    }
    g_autoptr(StepLog) described = step_log_new(reading->place.source);
    if (run->settings->all->len > 0)
        step_log_describe(described, bridge_format.describe, run->settings, reading->notes);
    for (guint i = first; i < logs->len; i++)
        set_job(run, described->job, logs->pdata[i]);
    run->ended_runs++;
}

static bool take_heading(Run *run, const Reading *reading, const char *line)
{
    const char *heading = strstr(line, YAML_HEADING);
    if (!heading && !strstr(line, SUMMARY_HEADING))
        return false;
    if (run->ended_runs == MOST_RUNS || (run->yaml.text && !printed_yaml_untag(&run->yaml, line)))
        return true;
    if (run->settings && (run->has_reports || run->steps_us->len > 0))
        end_run(run, reading);
    begin_run(run, reading);
    run->is_in_summary = !heading;
    if (heading)
        printed_yaml_open(&run->yaml, line, heading, reading->place);
    else /* Core's default, where a provider has another. */
        settings_put(run->settings, "model.share_embeddings_and_output_weights", "false",
                     reading->place.line);
    return true;
}

/* Lines such as "[model] ..." and "  num_layers: 32  (Mcore default: 0)", after any tag. */
static bool take_summary(Run *run, const char *line, uint64_t number)
{
    static const char *const sections[] = {
        "[model]",           "[ddp]",          "[optimizer]",  "[train]",     "[dataset]",
        "[mixed_precision]", "[comm_overlap]", "[dist]",       "[tokenizer]", "[peft]",
        "[scheduler]",       "[logger]",       "[checkpoint]", "[rng]",       "[validation]"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (strstr(line, sections[i]))
            return log_word(sections[i] + 1, run->section, sizeof run->section) != NULL;
    if (*run->section && strstr(line, "=========="))
        run->is_in_summary = false;
    for (const char *at = line; *run->section && *at; at++) {
        char name[LONGEST_NAME];
        bool starts_name = g_ascii_islower(*at) && (at == line || at[-1] == ' ');
        const char *rest = starts_name ? log_word(at, name, sizeof name) : NULL;
        if (!rest || !g_str_has_prefix(rest, ": "))
            continue;
        const char *remark = strstr(rest, "(Mcore default:");
        g_autofree char *value =
            g_strndup(rest + 1, remark ? (size_t)(remark - rest - 1) : strlen(rest));
        printed_value_put(run->settings, run->section, name, g_strstrip(value), number);
        return true;
    }
    return false;
}

static bool take_yaml(Run *run, const Reading *reading, const char *line)
{
    const char *own = run->yaml.text ? printed_yaml_untag(&run->yaml, line) : NULL;
    if (!own || printed_yaml_take(&run->yaml, own, reading->place.line))
        return own != NULL;
    if (printed_yaml_is_over(&run->yaml) || strstr(own, "----------"))
        close_yaml(run, reading, false);
    return false;
}

static LineKind take_step_time(Run *run, const char *text)
{
    double step_s = 0;
    const char *rest = log_real(text, &step_s);
    if (!rest || *rest != 's' || !log_is_time_us(step_s * US_PER_S))
        return LINE_DAMAGED;
    g_array_append_vals(run->steps_us, &(double){step_s * US_PER_S},
                        run->steps_us->len < MOST_REPORTS);
    return LINE_TAKEN;
}

static bool take_figure(Run *run, const char *line)
{
    double peak_GB = 0;
    if (log_real(log_after(line, "max-allocated-gigabytes:"), &peak_GB) &&
        peak_GB * 1e9 <= (double)LIMIT_MESSAGE_BYTES)
        run->memory_bytes = MAX(run->memory_bytes, peak_GB * 1e9);
    return peak_GB > 0 || log_whole(log_after(line, "number of microbatches to constant"),
                                    UINT32_MAX, &run->micro_batches);
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Run *run = state;
    if (take_heading(run, reading, line))
        return LINE_TAKEN;
    const char *step_time = log_after(line, "Step Time :");
    if (step_time && !run->settings && strstr(step_time, "GPU utilization"))
        begin_run(run, reading);
    if (!run->settings)
        return LINE_OTHER;
    bool is_report = strstr(line, "| consumed samples:");
    if (step_time || is_report) {
        close_yaml(run, reading, false);
        run->is_in_summary = false;
    }
    if (step_time)
        return take_step_time(run, step_time);
    if (take_figure(run, line) || take_yaml(run, reading, line) ||
        (run->is_in_summary && take_summary(run, line, reading->place.line)))
        return LINE_KNOWN;
    if (!is_report && !strstr(line, "memory (MB) |"))
        return LINE_OTHER;
    LineKind kind = megatron_reader.take(reading, run->megatron, line);
    run->has_reports |= kind == LINE_TAKEN;
    return kind;
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    Run *run = state;
    close_yaml(run, reading, true);
    end_run(run, reading);
    return true;
}

const Reader bridge_reader = {
    .format = "megatron-bridge",
    .subject = SUBJECT_STEP,
    .state_size = sizeof(Run),
    .take = take,
    .finish = finish,
    .clear = clear,
};
