#include "launch/torchtitan/keys.h"

#include <string.h>

#include "launch/syntax/flag_settings.h"

#define PARALLELISM "parallelism."

enum { MOST_SPELLINGS = 4 };

static const char *const spellings[][MOST_SPELLINGS] = {
    {TITAN_NAME, "model_spec.name"},
    {TITAN_FLAVOR, "model_spec.flavor"},
    {TITAN_LOCAL_BATCH, "training.batch_size"},
    {TITAN_SEQ, "training.max_context_length"},
    {TITAN_SHARD, "training.data_parallel_degree"},
    {TITAN_TP, "training.sequence_parallel_degree"},
    {TITAN_ASYNC_TP, "compile.enable_async_tensor_parallel"},
    {TITAN_MICRO_BATCHES, PARALLELISM "pipeline_parallel_microbatches",
     "experimental.pipeline_parallel_microbatches"},
    {TITAN_COMPILE, "training.compile"},
    {TITAN_FP8_GATHER, "float8.enable_fsdp_float8_all_gather",
     "training.enable_fsdp_float8_all_gather"},
    {TITAN_FP8_RECIPE, "float8.recipe_name"},
    {TITAN_MX_RECIPE, "mx.recipe_name"},
};

static void try_name(const Translation *from, const char *name, const char **found)
{
    Setting *setting = settings_find(from->settings, name);
    if (!setting)
        return;
    setting->was_read = true;
    *found = *found ? *found : setting->key;
}

const char *titan_key(const Translation *from, const char *key)
{
    const char *found = NULL;
    try_name(from, key, &found);
    /* Before March 2025 its keys lay in two other tables. */
    static const char *const older_tables[] = {"training.", "experimental."};
    for (size_t i = 0; g_str_has_prefix(key, PARALLELISM) && i < G_N_ELEMENTS(older_tables); i++) {
        g_autofree char *older = g_strconcat(older_tables[i], key + strlen(PARALLELISM), NULL);
        try_name(from, older, &found);
    }
    for (size_t row = 0; row < G_N_ELEMENTS(spellings); row++)
        for (size_t i = 1;
             i < MOST_SPELLINGS && spellings[row][i] && g_str_equal(spellings[row][0], key); i++)
            try_name(from, spellings[row][i], &found);
    return found ? found : key;
}

bool titan_has(const Translation *from, const char *key)
{
    const Setting *setting = settings_find(from->settings, titan_key(from, key));
    return setting &&
           (setting->is_unknown || (setting->text && !g_str_equal(setting->text, "None")));
}

uint64_t titan_open_count(Translation *from, const char *key)
{
    const Setting *setting = settings_find(from->settings, titan_key(from, key));
    bool is_open = !setting || !setting->text || g_str_equal(setting->text, "-1");
    return is_open ? 0 : given_count(from, setting->key, 0);
}

/* The word activation-checkpoint:full has no dashes, so it ends up among another flag's values. */
static void take_subcommand(Settings *settings, Setting *setting)
{
    char *colon = setting->text ? strrchr(setting->text, ':') : NULL;
    char *comma = colon ? g_strrstr_len(setting->text, colon - setting->text, ",") : NULL;
    char *word = comma ? comma + 1 : setting->text;
    if (!colon || !g_pattern_match_simple("activation?checkpoint:*", word))
        return;
    g_autofree char *mode = g_strdup(colon + 1);
    g_autofree char *rest =
        comma ? g_strndup(setting->text, (size_t)(comma - setting->text)) : g_strdup("true");
    settings_put_copy(settings, TITAN_AC_MODE, &(Setting){.text = mode, .place = setting->place});
    settings_put_copy(settings, setting->key, &(Setting){.text = rest, .place = setting->place});
}

void titan_spell_out(Settings *settings)
{
    for (guint i = 0, count = settings->all->len; i < count; i++) {
        Setting *setting = settings->all->pdata[i];
        take_subcommand(settings, setting);
        const char *dot = strrchr(setting->key, '.');
        if (!dot || !g_str_has_prefix(dot, ".no_") || g_strcmp0(setting->text, "true") != 0)
            continue;
        g_autofree char *key = g_strdup_printf("%.*s.%s", (int)(dot - setting->key), setting->key,
                                               dot + strlen(".no_"));
        char off[] = "false";
        settings_put_copy(settings, key, &(Setting){.text = off, .place = setting->place});
        setting->was_read = true;
    }
}

bool titan_is_development(const Settings *settings)
{
    static const char *const marks[] = {"module",
                                        "model_spec",
                                        "dump_folder",
                                        TITAN_MICRO_TOKENS,
                                        TITAN_STEP_TOKENS,
                                        "training.max_context_length",
                                        (FLAGS_ENVIRONMENT "MODULE")};
    bool is_marked = false;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        is_marked |= settings_have(settings, marks[i]);
    return is_marked;
}

const Setting *titan_named_file(const Settings *settings)
{
    const Setting *flag = settings_find(settings, "job.config_file");
    return flag ? flag : settings_find(settings, FLAGS_ENVIRONMENT "CONFIG_FILE");
}

bool titan_is_whole(const Settings *settings)
{
    if (settings->syntax != SYNTAX_FLAGS)
        return settings->syntax != SYNTAX_LOG;
    return !titan_named_file(settings) && !settings_find(settings, "config") &&
           !settings_find(settings, FLAGS_ENVIRONMENT "CONFIG");
}
