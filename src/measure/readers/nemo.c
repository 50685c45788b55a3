/* The logs of NeMo 1 and 2, and of the MLPerf runs that are built on them. */
#include <inttypes.h>
#include <string.h>

#include "launch/format.h"
#include "measure/readers/nemo_steps.h"
#include "measure/readers/printed_config.h"
#include "measure/readers/reader.h"

#define HEADING "** Experiment configuration **"
#define LOGGER "[NeMo "

enum { MOST_RUNS = 10000, USUAL_AVERAGED_STEPS = 5 };

/* A log may hold several runs. This is of the latest. */
typedef struct {
    Settings *settings; /* NULL until a line is NeMo's */
    PrintedYaml yaml;
    bool has_yaml;
    StepLog *described;  /* the settings' job, which also holds where only the steps start again */
    size_t field_column; /* of the model's fields, while they are printed a line each */
    uint64_t processes;
    uint64_t micro_batches;
    NemoSteps steps;
    char *gpu;
    unsigned ended_runs;
} Run;

static void start(void *state)
{
    nemo_steps_init(&((Run *)state)->steps);
}

static void clear(void *state)
{
    Run *run = state;
    g_clear_pointer(&run->settings, settings_free);
    g_clear_pointer(&run->described, step_log_free);
    printed_yaml_clear(&run->yaml);
    nemo_steps_clear(&run->steps);
    g_free(run->gpu);
}

static void close_yaml(Run *run, const Reading *reading, bool is_cut_off)
{
    g_autoptr(GError) error = NULL;
    if (run->yaml.text)
        run->has_yaml = printed_yaml_close(&run->yaml, is_cut_off, run->settings, &error);
    if (error)
        notes_add(reading->notes, "%s, so it is not used", error->message);
}

static void forget_job(Run *run, const Reading *reading)
{
    g_clear_pointer(&run->settings, settings_free);
    run->settings = settings_new(reading->place.source, SYNTAX_LOG);
    g_clear_pointer(&run->described, step_log_free);
    run->has_yaml = false;
    run->field_column = run->processes = run->micro_batches = 0;
}

/* NeMo 2 prints no YAML, and its objects are those that Megatron-Bridge has. */
static void end_run(Run *run, const Reading *reading)
{
    StepLog *log = step_log_new(reading->place.source);
    Translation from = {run->settings, log->job};
    uint64_t averaged =
        given_count(&from, "exp_manager.step_timing_kwargs.buffer_size", USUAL_AVERAGED_STEPS);
    g_clear_error(&from.error);
    if (!run->described && run->settings->all->len > 0) {
        run->described = step_log_new(reading->place.source);
        step_log_describe(run->described,
                          run->has_yaml ? nemo_format.describe : bridge_format.describe,
                          run->settings, reading->notes);
    }
    if (run->described)
        stated_job_fill(log->job, run->described->job, NULL);
    if (run->processes > 0)
        step_log_set_count(log, "gpus", run->processes, 1);
    nemo_steps_move(&run->steps, averaged, reading->notes, log);
    uint64_t split = (uint64_t)stated_job_count(log->job, "tp", 1) *
                     stated_job_count(log->job, "pp", 1) * stated_job_count(log->job, "cp", 1);
    uint64_t passes = run->processes / MAX(split, 1) * run->micro_batches;
    uint64_t batch = stated_job_count(log->job, "global-batch", 0);
    if (!run->has_yaml && passes > 0 && batch > 0 && batch % passes == 0)
        step_log_set_count(log, "micro-batch", batch / passes, 1);
    g_ptr_array_add(reading->measurements->steps, log);
    run->ended_runs++;
}

static void put_count(Run *run, const char *key, uint64_t count, uint64_t line)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, count);
    const Setting *earlier = settings_find(run->settings, key);
    if (!earlier || !earlier->text)
        settings_put(run->settings, key, text, line);
}

/* These fill in what no configuration has said. */
static bool take_figure(Run *run, const char *line, uint64_t number)
{
    static const char *const counts[][2] = {
        {"Padded vocab_size:", "model.padded_vocab_size"},
        {", sequence_length=", "model.seq_length"},
        {"\"max_sequence_length\", \"value\":", "model.seq_length"},
        {"\"global_batch_size\", \"value\":", "model.global_batch_size"},
    };
    static const char *const groups[][2] = {
        {" has tensor model parallel group: [", "model.tensor_model_parallel_size"},
        {" has pipeline model parallel group: [", "model.pipeline_model_parallel_size"},
        {" has context parallel group: [", "model.context_parallel_size"},
        {" has expert model parallel group: [", "model.expert_model_parallel_size"},
    };
    uint64_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (log_whole(log_after(line, counts[i][0]), UINT32_MAX, &count))
            put_count(run, counts[i][1], count, number);
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        const char *list = log_after(line, groups[i][0]);
        if (!list || list[strspn(list, "0123456789, ")] != ']')
            continue;
        for (count = 1; *list != ']'; list++)
            count += *list == ',';
        put_count(run, groups[i][1], count, number);
    }
    return count > 0 ||
           log_whole(log_after(line, "processes registered. Starting with"), LIMIT_GPUS,
                     &run->processes) ||
           log_whole(log_after(line, "number of microbatches to constant"), UINT32_MAX,
                     &run->micro_batches);
}

/* What Megatron Core was really given, which replaces what the YAML says. */
static bool take_fields(Run *run, const char *line, uint64_t number)
{
    const char *ddp = log_after(line, "with config DistributedDataParallelConfig(");
    const char *optimizer = log_after(line, "with config OptimizerConfig(");
    if (ddp || optimizer) {
        printed_fields_put(run->settings, ddp ? "ddp" : "optimizer", ddp ? ddp : optimizer, number);
        return true;
    }
    const char *first = strstr(line, "(tensor_model_parallel_size=");
    if (first)
        run->field_column = (size_t)(first + 1 - line);
    size_t column = run->field_column;
    if (column == 0 || strlen(line) <= column || !(first || line[column - 1] == ' '))
        return false;
    guint before = run->settings->all->len;
    if (printed_fields_put(run->settings, "model", line + column, number))
        run->field_column = 0;
    return run->settings->all->len > before;
}

static void take_gpu(Run *run, const char *line)
{
    const char *listed = strstr(line, " (UUID: GPU-") ? log_after(line, "GPU 0:") : NULL;
    const char *name = listed ? listed : log_after(line, "\"accelerator_model_name\":\"");
    if (name && strcspn(name, "\"(") > 0)
        run->gpu = g_strchomp(g_strndup(name, MIN(strcspn(name, "\"("), LIMIT_WORD_BYTES)));
}

static void begin_run(Run *run, const Reading *reading)
{
    if (!nemo_steps_have_any(&run->steps) || run->ended_runs == MOST_RUNS)
        return;
    end_run(run, reading);
    forget_job(run, reading);
}

static bool take_yaml(Run *run, const Reading *reading, const char *line)
{
    const char *own = run->yaml.text ? printed_yaml_untag(&run->yaml, line) : NULL;
    const char *heading = strstr(line, HEADING);
    if (heading && (own || !run->yaml.text)) {
        begin_run(run, reading);
        forget_job(run, reading);
        while (heading > line && heading[-1] == '*')
            heading--;
        printed_yaml_open(&run->yaml, line, heading, reading->place);
        return true;
    }
    if (!own)
        return false;
    if (printed_yaml_take(&run->yaml, own, reading->place.line))
        return true;
    if (printed_yaml_is_over(&run->yaml) || (run->yaml.text->len > 0 && strstr(own, LOGGER)))
        close_yaml(run, reading, false);
    return false;
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Run *run = state;
    if (!run->gpu)
        take_gpu(run, line);
    bool has_steps = nemo_steps_are_in(line);
    if (!run->settings) {
        if (!has_steps && !strstr(line, LOGGER) && !strstr(line, HEADING) &&
            !strstr(line, ":::MLLOG "))
            return LINE_OTHER;
        forget_job(run, reading);
    }
    if (take_yaml(run, reading, line))
        return LINE_TAKEN;
    if (has_steps) {
        close_yaml(run, reading, false);
        if (nemo_steps_restart(&run->steps, line) && run->ended_runs < MOST_RUNS)
            end_run(run, reading);
        return nemo_steps_take(&run->steps, line);
    }
    if (strstr(line, " has data parallel group") || strstr(line, "\"key\": \"init_start\""))
        begin_run(run, reading);
    if (take_fields(run, line, reading->place.line))
        return LINE_KNOWN;
    if (take_figure(run, line, reading->place.line))
        return strstr(line, LOGGER) ? LINE_TAKEN : LINE_KNOWN;
    return LINE_OTHER;
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    Run *run = state;
    close_yaml(run, reading, run->yaml.foreign_lines == 0);
    end_run(run, reading);
    if (!reading->measurements->gpu)
        reading->measurements->gpu = g_steal_pointer(&run->gpu);
    return true;
}

const Reader nemo_reader = {
    .format = "nemo",
    .subject = SUBJECT_STEP,
    .state_size = sizeof(Run),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
};
