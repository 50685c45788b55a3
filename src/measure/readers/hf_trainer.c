/* The log of Hugging Face's Trainer. At level info it shows the job too. */
#include <math.h>
#include <string.h>

#include "launch/hugging_face/trl.h"
#include "measure/readers/deepspeed_log.h"
#include "measure/readers/trainer_times.h"
#include "model/hf/config.h"
#include "model/shape_keys.h"

#define HEADER "***** Running training *****"

enum { MOST_RUNS = 10000, WORD_BYTES = 64 };

typedef enum { MICRO_BATCH, GLOBAL_BATCH, PASSES, TOTAL_STEPS, FIGURE_COUNT } Figure;

typedef struct {
    Settings *arguments; /* NULL where they are not printed */
    bool is_in_arguments;
    bool has_header;
    bool has_adapters;
    uint64_t figures[FIGURE_COUNT];
    PrintedJson config;
    DeepSpeedLog deepspeed;
    TrainerTimes times;
} TrainerRun;

typedef struct {
    TrainerRun run;
    unsigned runs;
} Trainer;

static void clear(void *state)
{
    TrainerRun *run = &((Trainer *)state)->run;
    g_clear_pointer(&run->arguments, settings_free);
    printed_json_clear(&run->config);
    deepspeed_log_clear(&run->deepspeed);
    trainer_times_clear(&run->times);
    *run = (TrainerRun){0};
}

static void describe_model(const TrainerRun *run, const Reading *reading, StepLog *log)
{
    const GString *text = run->config.text;
    g_autoptr(TextReader) reader = text_reader_new(reading->place.source, text->str, text->len);
    g_autoptr(GError) error = NULL;
    ModelShape shape;
    if (!hf_config_read(reader, reading->notes, &shape, &error)) {
        notes_add(reading->notes,
                  "the model's config from line %" G_GUINT64_FORMAT " on is not read: %s",
                  run->config.line, error->message);
        return;
    }
    g_autofree Field *fields = shape_fields_in_use(&shape);
    for (const Field *field = fields; field->name; field++) {
        g_autofree char *value = field_format(field, &shape);
        if (value && !g_str_equal(field->name, "name"))
            ini_set(log->job->values, field->name, value, run->config.line);
    }
}

/* The header shows what ran, after the Trainer and accelerate have had their say. */
static void describe_batch(const TrainerRun *run, double step_tokens, StepLog *log)
{
    const uint64_t *figures = run->figures;
    uint64_t rank_batch = figures[MICRO_BATCH] * figures[PASSES];
    if (figures[MICRO_BATCH] > 0)
        step_log_set_count(log, "micro-batch", figures[MICRO_BATCH], 1);
    if (figures[GLOBAL_BATCH] == 0)
        return;
    step_log_set_count(log, "global-batch", figures[GLOBAL_BATCH], 1);
    if (rank_batch > 0 && figures[GLOBAL_BATCH] % rank_batch == 0)
        step_log_set_count(log, STATED_DP, figures[GLOBAL_BATCH] / rank_batch, 1);
    double seq = round(step_tokens / (double)figures[GLOBAL_BATCH]);
    if (seq >= 1 && seq <= UINT32_MAX)
        step_log_set_count(log, "seq", (uint64_t)seq, 1);
}

static uint64_t logging_interval(const TrainerRun *run)
{
    const Setting *steps = run->arguments ? settings_find(run->arguments, "logging_steps") : NULL;
    const Setting *kind = steps ? settings_find(run->arguments, "logging_strategy") : NULL;
    uint64_t interval = 0;
    if (steps && !(kind && strstr(kind->text, "epoch")) && !(kind && strstr(kind->text, "EPOCH")))
        log_whole(steps->text, UINT32_MAX, &interval);
    return interval;
}

/* accelerate's file, or the script, may have set these behind the Trainer's arguments. */
static void assume_the_rest(const TrainerRun *run, const Reading *reading, StatedJob *job)
{
    static const char *const usual[][2] = {
        {"stack", "transformers"}, {"zero", "0"}, {"recompute", "none"}};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        const IniEntry *entry = ini_find(job->values, usual[i][0]);
        bool is_zero = g_str_equal(usual[i][0], "zero");
        if ((entry && !g_str_equal(entry->value, usual[i][1])) || (is_zero && run->deepspeed.dump))
            continue;
        ini_set(job->values, usual[i][0], usual[i][1], 1);
        stated_job_assume(job, usual[i][0], SHOWN_IN_PART);
        if (is_zero)
            notes_add(reading->notes,
                      "%s does not show whether accelerate shards the model; if it does, "
                      "give its file as --launch, or --zero",
                      reading->place.source);
    }
    if (!run->arguments && !run->deepspeed.dump)
        notes_add(reading->notes,
                  "%s does not show the Trainer's arguments; flags such as "
                  "--recompute, or --launch, complete its job",
                  reading->place.source);
}

static void add_log(TrainerRun *run, const Reading *reading)
{
    const char *source = reading->place.source;
    StepLog *log = step_log_new(source);
    double step_tokens = trainer_times_measure(&run->times, logging_interval(run), log);
    if (run->arguments)
        step_log_describe(log, trl_describe, run->arguments, reading->notes);
    deepspeed_log_describe(&run->deepspeed, reading, log);
    assume_the_rest(run, reading, log->job);
    if (run->has_adapters && !ini_find(log->job->values, "lora-rank"))
        ini_set(log->job->values, "lora-rank", STATED_UNKNOWN, 1);
    describe_batch(run, step_tokens, log);
    if (run->config.text)
        describe_model(run, reading, log);
    if (!step_log_is_timed(log) && run->times.is_closed) {
        g_array_append_val(log->steps_us, run->times.closing_step_us);
        notes_add(reading->notes, "%s times only the whole run, with its warm-up and saving",
                  source);
    }
    g_ptr_array_add(reading->measurements->steps, log);
}

static bool has_trained(const TrainerRun *run)
{
    return run->times.reports || run->times.is_closed ||
           (run->has_header && run->times.bar.count > 0);
}

static void end_run(Trainer *trainer, const Reading *reading)
{
    TrainerRun *run = &trainer->run;
    if ((has_trained(run) || run->has_header || run->arguments) && trainer->runs++ < MOST_RUNS)
        add_log(run, reading);
    clear(trainer);
}

/* 1,024 */
static const char *read_grouped(const char *text, double *number)
{
    *number = 0;
    for (int length = 0; text && length < 20 && (g_ascii_isdigit(*text) || *text == ',');
         length++, text++)
        *number = *text == ',' ? *number : 10 * *number + (*text - '0');
    return *number > 0 ? text : NULL;
}

static bool take_figure(TrainerRun *run, const char *line)
{
    static const char *const labels[] = {
        [MICRO_BATCH] = "Instantaneous batch size per device =",
        [GLOBAL_BATCH] = "Total train batch size (w. parallel, distributed & accumulation) =",
        [PASSES] = "Gradient Accumulation steps =",
        [TOTAL_STEPS] = "Total optimization steps ="};
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double number = 0;
        if (!read_grouped(log_after(line, labels[figure]), &number) || number > UINT32_MAX)
            continue;
        run->figures[figure] = (uint64_t)number;
        if (figure == TOTAL_STEPS && !has_trained(run)) {
            run->times.bar = (ProgressBar){.total = run->figures[figure]};
            run->times.knows_total = true;
        }
        return true;
    }
    return false;
}

/* peft's "trainable params: 4,194,304 || all params: 6,742,609,920" */
static bool take_trainable(TrainerRun *run, const char *line)
{
    double trainable = 0;
    double all = 0;
    const char *rest = read_grouped(log_after(line, "trainable params:"), &trainable);
    if (!read_grouped(log_after(rest, "all params:"), &all))
        return false;
    run->has_adapters = trainable < all / 2;
    return true;
}

/* The plain members of "{'a': True, 'b': 'c'}", at any depth. */
static void take_members(Settings *arguments, const char *key, const char *text, uint64_t line)
{
    char name[WORD_BYTES];
    char value[WORD_BYTES];
    while ((text = strchr(text, '\'')) && settings_check_size(arguments, line, NULL)) {
        const char *rest = log_word(++text, name, sizeof name);
        if (!rest || !g_str_has_prefix(rest, "': ") ||
            !log_word(rest + 3 + (rest[3] == '\''), value, sizeof value))
            continue;
        g_autofree char *path = g_strconcat(key, ".", name, NULL);
        settings_put(arguments, path, value, line);
    }
}

/* "optim=OptimizerNames.ADAMW_TORCH," */
static bool take_argument(TrainerRun *run, const char *line, uint64_t number)
{
    const char *text = skip_rank_tag(line);
    char key[WORD_BYTES];
    const char *rest = log_word(text, key, sizeof key);
    run->is_in_arguments = *text != ')' && settings_check_size(run->arguments, number, NULL);
    if (!rest || *rest != '=')
        return *text == ')';
    g_autofree char *value = g_strchomp(g_strdup(rest + 1));
    if (!g_str_has_suffix(value, ","))
        return false;
    value[strlen(value) - 1] = '\0';
    if (*value == '{')
        take_members(run->arguments, key, value, number);
    else
        settings_put(run->arguments, key, g_str_equal(value, "[]") ? "None" : value, number);
    return true;
}

static bool ends_with(const char *from, char last)
{
    const char *end = from ? strrchr(from, last) : NULL;
    return end && end[1 + strspn(end + 1, " \t")] == '\0';
}

static bool opens_arguments(const char *line)
{
    const char *name = strstr(line, "TrainingArguments(");
    return ends_with(name ? name : strstr(line, "SFTConfig("), '(');
}

static LineKind take_job(Trainer *trainer, const Reading *reading, const char *line)
{
    TrainerRun *run = &trainer->run;
    bool has_header = strstr(line, HEADER);
    bool has_arguments = opens_arguments(line);
    bool opens_run = has_header || has_arguments || strstr(line, "trainable params:") ||
                     strstr(line, DEEPSPEED_OPENING);
    if ((opens_run && has_trained(run)) || deepspeed_log_restarts(&run->deepspeed, line))
        end_run(trainer, reading);
    run->has_header |= has_header;
    run->is_in_arguments = (run->is_in_arguments || has_arguments) && !has_header;
    if (has_arguments && !run->arguments)
        run->arguments = settings_new(reading->place.source, SYNTAX_LOG);
    if (has_header || has_arguments)
        return LINE_TAKEN;
    if (ends_with(strstr(line, "Model config "), '{')) {
        /* Saving prints it again, and so does the next run before its header. */
        if (has_trained(run) && run->times.is_closed)
            end_run(trainer, reading);
        if (!has_trained(run))
            printed_json_open(&run->config, reading->place.line);
        return LINE_KNOWN;
    }
    if ((run->is_in_arguments && take_argument(run, line, reading->place.line)) ||
        printed_json_take(&run->config, line) || (run->has_header && take_figure(run, line)) ||
        take_trainable(run, line))
        return LINE_KNOWN;
    /* Its own reader takes these lines too, in case that the Trainer never shows. */
    deepspeed_log_take(&run->deepspeed, reading, line);
    return LINE_OTHER;
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Trainer *trainer = state;
    TrainerTimes *times = &trainer->run.times;
    ProgressBar bar;
    TrainerReport report;
    /* A report may stand on the line of the bar before it. */
    bool has_bar = progress_bar_read(line, &bar);
    if (has_bar && trainer_times_restart_at_bar(times, bar))
        end_run(trainer, reading);
    if (has_bar)
        trainer_times_add_bar(times, bar);
    if (trainer_report_read(line, &report)) {
        if (trainer_times_restart_at_report(times, report))
            end_run(trainer, reading);
        trainer_times_add_report(times, report);
        return LINE_TAKEN;
    }
    if (trainer_times_close(times, line))
        return LINE_TAKEN;
    LineKind kind = take_job(trainer, reading, line);
    return kind == LINE_OTHER && has_bar && has_trained(&trainer->run) ? LINE_KNOWN : kind;
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    end_run(state, reading);
    return true;
}

const Reader hf_trainer_reader = {
    .format = "hf-trainer",
    .subject = SUBJECT_STEP,
    .state_size = sizeof(Trainer),
    .take = take,
    .finish = finish,
    .clear = clear,
    .shares_lines = true,
};
