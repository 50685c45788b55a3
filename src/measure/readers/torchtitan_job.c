#include "measure/readers/torchtitan_job.h"

#include "base/bounds.h"
#include "launch/format.h"
#include "launch/torchtitan/keys.h"
#include "measure/data/log_text.h"
#include "measure/readers/torchtitan_lines.h"
#include "model/census.h"
#include "model/shape_file.h"

/* A count of parameters that is further from the preset's is of another model. */
#define SIZE_TOLERANCE 0.02

static const char *text_of(const Settings *settings, const char *key)
{
    const Setting *setting = settings_find(settings, key);
    return setting ? setting->text : NULL;
}

static uint64_t count_of(const Settings *settings, const char *key, uint64_t fallback)
{
    log_whole(text_of(settings, key), UINT64_MAX, &fallback);
    return fallback;
}

static uint64_t size_of(const Settings *settings, const char *key)
{
    return CLAMP(count_of(settings, key, 1), 1, LIMIT_GPUS);
}

static void put_count(Settings *settings, const char *key, uint64_t count)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    settings_put(settings, key, text, 1);
}

/* The lines of August 2026 count a rank's tokens, in all the micro-batches of a pipeline. */
static void derive_micro_tokens(Settings *all)
{
    uint64_t tokens = count_of(all, LOGGED_RANK_TOKENS, 0);
    if (tokens == 0 || text_of(all, TITAN_MICRO_TOKENS))
        return;
    if (text_of(all, TITAN_SHARD) && text_of(all, LOGGED_ROUNDS) && text_of(all, TITAN_STEP_TOKENS))
        tokens = count_of(all, TITAN_STEP_TOKENS, 0) / size_of(all, LOGGED_ROUNDS) /
                 size_of(all, TITAN_SHARD) / size_of(all, TITAN_REPLICATE);
    put_count(all, TITAN_MICRO_TOKENS, MAX(tokens / size_of(all, TITAN_MICRO_BATCHES), 1));
}

/* The keys that follow from several lines together. */
static void derive_keys(Settings *all)
{
    derive_micro_tokens(all);
    if (text_of(all, LOGGED_EP_SHARDS))
        put_count(all, TITAN_EP,
                  size_of(all, LOGGED_EP_SHARDS) * size_of(all, TITAN_CP) *
                      (size_of(all, TITAN_ETP) > 1 ? 1 : size_of(all, TITAN_TP)));
    const char *linear = text_of(all, LOGGED_LINEAR);
    const char *experts = text_of(all, LOGGED_EXPERTS);
    g_autofree char *converters = g_strjoin(",", linear ? linear : "", experts, NULL);
    if (*converters)
        settings_put(all, TITAN_CONVERTERS, converters, 1);
    if (text_of(all, LOGGED_LOSS_COMPILED) && g_strcmp0(text_of(all, TITAN_COMPILE), "true") != 0) {
        settings_put(all, TITAN_COMPILE, "true", 1);
        settings_put(all, TITAN_COMPILED, "loss", 1);
    }
}

/* These get a default where the log lacks the key beside them, so launch files may replace them. */
static void mark_assumed(const Settings *all, StatedJob *job)
{
    const char *recompute = stated_job_text(job, "recompute");
    bool is_selective = g_strcmp0(recompute, "selective") == 0;
    bool has_start = text_of(all, TITAN_SHARD) && text_of(all, TITAN_SEQ);
    const char *const shown_by[][2] = {
        {"stack", has_start ? TITAN_SEQ : TITAN_COMPILE},
        {"recompute", has_start ? TITAN_SEQ : TITAN_AC_MODE},
        {"zero", stated_job_count(job, "zero", 0) == 0 ? TITAN_SHARD : TITAN_RESHARD},
        {"grad-reduce", "training.mixed_precision_reduce"},
        {"accumulate", TITAN_SHARD},
        {"cp-comm", TITAN_ROTATION},
        {"etp", TITAN_ETP},
        {"ep-comm", TITAN_DISPATCHER},
        {"schedule", TITAN_SCHEDULE},
        {"vpp", TITAN_LOGGED_STAGES},
        {STATED_FIRST_PLACES, TITAN_FIRST_LESS},
        {STATED_LAST_PLACES, TITAN_LAST_LESS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shown_by); i++)
        if (!text_of(all, shown_by[i][1]))
            stated_job_assume(job, shown_by[i][0], SHOWN_NOT);
    if (is_selective && !text_of(all, TITAN_AC_OPTION))
        stated_job_assume(job, "recompute", SHOWN_IN_PART);
}

static void note_unshown(const Settings *all, const StatedJob *job, Notes *notes)
{
    bool has_stages = size_of(all, TITAN_PP) > 1;
    const struct {
        bool applies;
        const char *key; /* that would show it */
        const char *text;
    } doubts[] = {
        {g_strcmp0(text_of(all, TITAN_AC_MODE), "selective") == 0, TITAN_AC_OPTION,
         "whether selective checkpointing goes by operator, as assumed, or by layer (--recompute "
         "full --recompute-layers N)"},
        {text_of(all, LOGGED_CHUNKED_ERA) != NULL, "loss.num_chunks",
         "whether the loss is chunked, as in the stock jobs of its release (--loss-chunks 8)"},
        {size_of(all, TITAN_CP) > 1, TITAN_ROTATION,
         "whether CP gathers, as assumed, or goes round a ring (--cp-comm ring)"},
        {size_of(all, TITAN_EP) > 1 && size_of(all, TITAN_TP) > 1, TITAN_ETP,
         "whether the experts are whole, as assumed, or split over TP (--etp and --ep)"},
        {has_stages, TITAN_MICRO_BATCHES, "its pipeline's micro-batches (--micro-batch and --vpp)"},
        {stated_job_count(job, "zero", 0) > 0 && !text_of(all, TITAN_SHARD), TITAN_SHARD,
         "its layout, so FSDP alone is assumed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(doubts); i++)
        if (doubts[i].applies && !text_of(all, doubts[i].key))
            notes_add(notes, "%s does not show %s", all->source, doubts[i].text);
}

/* People change a flavor's shape in code. */
static void check_size(const Settings *all, const StatedJob *job, Notes *notes)
{
    const char *preset = stated_job_text(job, "model");
    double logged = (double)count_of(all, LOGGED_PARAMETERS, 0);
    ModelShape shape;
    if (!preset || logged <= 0 || !shape_load(preset, NULL, &shape, NULL))
        return;
    Census census = census_of(&shape, NULL);
    /* The log may count a tied head, and a vision tower. */
    double most = census.parameters + census.vision_parameters +
                  (shape.tied_embeddings ? (double)shape.vocab * shape.hidden : 0);
    if (logged < census.parameters * (1 - SIZE_TOLERANCE) || logged > most * (1 + SIZE_TOLERANCE))
        notes_add(
            notes,
            "%s shows a model of %.2f billion parameters, but %s has %.2f; give its real shape "
            "with --model",
            all->source, logged / 1e9, preset, census.parameters / 1e9);
}

static void derive_gpus(const Settings *shown, Settings *all)
{
    static const char *const sizes[] = {TITAN_PP, TITAN_REPLICATE, TITAN_SHARD, TITAN_CP, TITAN_TP};
    uint64_t gpus = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        gpus = MIN(gpus * MIN(count_of(shown, sizes[i], 0), UINT32_MAX), UINT32_MAX);
    if (gpus > 0)
        put_count(all, TITAN_LOGGED_GPUS, gpus);
}

void titan_job_state(const Settings *shown, const Settings *config, Notes *notes, StepLog *log)
{
    g_autoptr(Settings) all = settings_new(shown->source, SYNTAX_LOG);
    if (config)
        settings_put_all(all, config);
    settings_put_all(all, shown);
    derive_keys(all);
    derive_gpus(shown, all);
    step_log_describe(log, torchtitan_format.describe, all, notes);
    check_size(all, log->job, notes);
    if (config)
        return;
    mark_assumed(all, log->job);
    note_unshown(all, log->job, notes);
}
