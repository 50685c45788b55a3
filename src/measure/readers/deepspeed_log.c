#include "measure/readers/deepspeed_log.h"

#include <string.h>

#include "base/units.h"
#include "launch/hugging_face/deepspeed.h"
#include "launch/syntax/json_settings.h"

#define RATE "SamplesPerSec="
#define PIPELINE_TIME "iter time (s):"

enum { MOST_REPORTS = 10000000, MOST_RUNS = 10000, WORD_BYTES = 64 };

void deepspeed_log_clear(DeepSpeedLog *run)
{
    g_clear_pointer(&run->dump, settings_free);
    printed_json_clear(&run->json);
    g_clear_pointer(&run->rates, g_array_unref);
    g_clear_pointer(&run->steps_us, g_array_unref);
    *run = (DeepSpeedLog){0};
}

/* 0 for a line that is no report. */
static uint64_t step_of(const char *line)
{
    uint64_t step = 0;
    const char *old = strstr(line, RATE) ? log_after(line, "[timer.py:") : NULL;
    if (strstr(line, "Curr" RATE) && strstr(line, "global_step="))
        log_whole(log_after(line, "global_step="), UINT32_MAX, &step);
    else if (old) /* "0/200, ", which are the epoch and the micro-batches so far */
        log_whole(log_after(old, "/"), UINT32_MAX, &step);
    else if (strstr(line, PIPELINE_TIME))
        log_whole(log_after(line, "steps:"), UINT32_MAX, &step);
    return step;
}

bool deepspeed_log_restarts(const DeepSpeedLog *run, const char *line)
{
    if (run->last_step == 0)
        return false;
    uint64_t step = step_of(line);
    return strstr(line, DEEPSPEED_OPENING) || (step > 0 && step < run->last_step);
}

static LineKind take_report(DeepSpeedLog *run, uint64_t step, const char *line)
{
    bool is_rate = strstr(line, RATE);
    double figure = 0;
    /* Before reports counted steps, the current rate was one micro-batch's, so the mean counts. */
    const char *label = !is_rate                       ? PIPELINE_TIME
                        : strstr(line, "global_step=") ? "Curr" RATE
                                                       : RATE;
    const char *rest = log_real(log_after(line, label), &figure);
    if (!rest || *rest == '\0' || !log_is_time_us(figure * US_PER_S / (is_rate ? 1e4 : 1)))
        return LINE_DAMAGED;
    double memory_gib = 0;
    if (log_real(log_after(line, "MaxMemAllocated="), &memory_gib))
        run->memory_gib = MAX(run->memory_gib, MIN(memory_gib, 1e6));
    GArray **figures = is_rate ? &run->rates : &run->steps_us;
    *figures = *figures ? *figures : figures_new();
    figure *= is_rate ? 1 : US_PER_S;
    /* The first report is warm-up. */
    if (run->last_step > 0 && step > run->last_step && (*figures)->len < MOST_REPORTS)
        g_array_append_val(*figures, figure);
    run->last_step = step;
    return LINE_TAKEN;
}

static void put_word(DeepSpeedLog *run, const char *key, const char *text, uint64_t line)
{
    char word[WORD_BYTES];
    if (log_word(text, word, sizeof word))
        settings_put(run->dump, key, word, line);
}

/* "train_batch_size ..... 256". It shows the values that were "auto" in the JSON. */
static void take_dumped(DeepSpeedLog *run, const char *text, uint64_t line)
{
    static const char *const keys[][2] = {
        {"train_batch_size ", "train_batch_size"},
        {"train_micro_batch_size_per_gpu ", "train_micro_batch_size_per_gpu"},
        {"gradient_accumulation_steps ", "gradient_accumulation_steps"},
        {"zero_optimization_stage ", "zero_optimization.stage"},
        {"bfloat16_enabled ", "bf16.enabled"},
        {"fp16_enabled ", "fp16.enabled"},
    };
    static const char *const parts[][4] = {
        {"zero_config ", "overlap_comm=", "", "zero_optimization.overlap_comm"},
        {"zero_config ", "offload_param=D", "device='", "zero_optimization.offload_param.device"},
        {"zero_config ", "offload_optimizer=D", "device='",
         "zero_optimization.offload_optimizer.device"},
        {"bfloat16_config ", "enabled=", "", "bf16.enabled"},
        {"float16_config ", "enabled=", "", "fp16.enabled"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *dots = g_str_has_prefix(text, keys[i][0]) ? text + strlen(keys[i][0]) : NULL;
        put_word(run, keys[i][1], dots ? dots + strspn(dots, ". ") : NULL, line);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (g_str_has_prefix(text, parts[i][0]))
            put_word(run, parts[i][3], log_after(log_after(text, parts[i][1]), parts[i][2]), line);
}

LineKind deepspeed_log_take(DeepSpeedLog *run, const Reading *reading, const char *line)
{
    uint64_t step = step_of(line);
    if (step > 0)
        return take_report(run, step, line);
    if (strstr(line, DEEPSPEED_OPENING)) {
        run->dump = run->dump ? run->dump : settings_new(reading->place.source, SYNTAX_LOG);
        return LINE_TAKEN;
    }
    if (!run->dump)
        return LINE_OTHER;
    const char *text = log_after(log_after(line, "[config.py:"), "]");
    if (text && g_str_has_prefix(text, "json = {"))
        printed_json_open(&run->json, reading->place.line);
    else if (text)
        take_dumped(run, text, reading->place.line);
    return text || printed_json_take(&run->json, line) ? LINE_KNOWN : LINE_OTHER;
}

static void add_user_json(DeepSpeedLog *run, const Reading *reading)
{
    if (!run->json.text)
        return;
    g_autoptr(Settings) given = json_settings_read(
        run->json.text->str, (Place){reading->place.source, run->json.line}, NULL);
    if (!given)
        notes_add(reading->notes, "%s: DeepSpeed's JSON is damaged, so only its dump is read",
                  reading->place.source);
    for (guint i = 0; given && i < given->all->len; i++) {
        const Setting *setting = given->all->pdata[i];
        if (!settings_find(run->dump, setting->key))
            settings_put_copy(run->dump, setting->key, setting);
    }
}

void deepspeed_log_describe(DeepSpeedLog *run, const Reading *reading, StepLog *log)
{
    if (run->dump) {
        add_user_json(run, reading);
        step_log_describe(log, deepspeed_describe, run->dump, reading->notes);
    }
    /* A pipeline's log does not count its stages as a setting. */
    if (run->steps_us)
        ini_set(log->job->values, "pp", STATED_UNKNOWN, 1);
    log->memory_bytes = run->memory_gib * BYTES_PER_GIB;
    log->is_memory_allocated = true;
    if (step_log_is_timed(log))
        return;
    if (run->steps_us)
        g_array_append_vals(log->steps_us, run->steps_us->data, run->steps_us->len);
    uint32_t batch = stated_job_count(log->job, "global-batch", 0);
    if (batch == 0 && run->rates && !run->steps_us)
        notes_add(reading->notes,
                  "%s: DeepSpeed's samples a second give no step without its dump of "
                  "train_batch_size",
                  reading->place.source);
    for (guint i = 0; run->rates && !run->steps_us && i < run->rates->len; i++) {
        double step_us = batch / g_array_index(run->rates, double, i) * US_PER_S;
        g_array_append_vals(log->steps_us, &step_us, log_is_time_us(step_us));
    }
}

/* The reader, for a log in which no framework above DeepSpeed reports. Its state is an array
 * of runs. */

static void clear_run(void *run)
{
    deepspeed_log_clear(run);
}

static void start(void *state)
{
    GArray **runs = state;
    *runs = g_array_new(FALSE, TRUE, sizeof(DeepSpeedLog));
    g_array_set_clear_func(*runs, clear_run);
    g_array_set_size(*runs, 1);
}

static void clear(void *state)
{
    g_array_unref(*(GArray **)state);
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    GArray *runs = *(GArray **)state;
    if (deepspeed_log_restarts(&g_array_index(runs, DeepSpeedLog, runs->len - 1), line)) {
        if (runs->len == MOST_RUNS)
            return LINE_OTHER;
        g_array_set_size(runs, runs->len + 1);
    }
    return deepspeed_log_take(&g_array_index(runs, DeepSpeedLog, runs->len - 1), reading, line);
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    GArray *runs = *(GArray **)state;
    GPtrArray *logs = reading->measurements->steps;
    const StepLog *latest = logs->len > 0 ? logs->pdata[logs->len - 1] : NULL;
    if (latest && g_str_equal(latest->job->values->source, reading->place.source))
        return true;
    for (guint i = 0; i < runs->len; i++) {
        StepLog *log = step_log_new(reading->place.source);
        deepspeed_log_describe(&g_array_index(runs, DeepSpeedLog, i), reading, log);
        g_ptr_array_add(logs, log);
    }
    return true;
}

const Reader deepspeed_log_reader = {
    .format = "deepspeed",
    .subject = SUBJECT_STEP,
    .state_size = sizeof(GArray *),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
    .shares_lines = true,
};
