#include "launch/megatron/megatron.h"

#include <string.h>

#include "base/names.h"
#include "launch/environment.h"
#include "launch/format.h"
#include "launch/megatron/vocabulary.h"
#include "launch/syntax/flag_settings.h"

#define TEST_ARGUMENTS "MODEL_ARGS.--"

void megatron_describe(Translation *from)
{
    g_auto(MegatronLayers) layers = {0};
    megatron_read_layers(from, &layers);
    megatron_state_model(from, &layers);
    megatron_state_layout(from, &layers);
    megatron_state_recipe(from, &layers);
    megatron_sort_rest(from);
}

static bool is_command(const Settings *settings)
{
    static const char *const signs[] = {
        "num_layers",           "encoder_num_layers",         "num_attention_heads",
        "hybrid_layer_pattern", "tensor_model_parallel_size", "pipeline_model_parallel_size"};
    /* A script for Hugging Face's Trainer may have such a flag of its own. */
    if (settings_find(settings, "per_device_train_batch_size"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (settings_find(settings, signs[i]))
            return settings->syntax == SYNTAX_FLAGS;
    return false;
}

static void add_deepspeed_config(const Settings *settings, GPtrArray *paths)
{
    const Setting *path = settings_find(settings, "deepspeed_config");
    if (path && path->text)
        g_ptr_array_add(paths, g_strdup(path->text));
}

/* These take the same flags, but train no plain decoder. */
static void describe_command(Translation *from)
{
    static const char *const others[] = {"pretrain_bert.py",  "pretrain_t5.py", "pretrain_vlm.py",
                                         "pretrain_retro.py", "train_rl.py",    NULL};
    const Setting *program = settings_find(from->settings, FLAGS_PROGRAM);
    g_autofree char *name = g_path_get_basename(program && program->text ? program->text : "");
    if (g_strv_contains(others, name))
        notes_add(from->job->not_modelled, "%s (timed as pretrain_gpt.py)", name);
    megatron_describe(from);
}

const LaunchFormat megatron_command_format = {
    .name = "Megatron-LM",
    .emits = "megatron",
    .recognises = is_command,
    .add_named_files = add_deepspeed_config,
    .describe = describe_command,
    .model_keys = "num_layers|hybrid_layer_pattern",
};

static bool is_test(const Settings *settings)
{
    for (guint i = 0; i < settings->all->len; i++)
        if (g_str_has_prefix(((const Setting *)settings->all->pdata[i])->key, TEST_ARGUMENTS))
            return true;
    return false;
}

char *megatron_plain_value(const char *printed)
{
    g_auto(GStrv) words = g_strsplit_set(printed, " \t,\"'", -1);
    GString *text = g_string_new(NULL);
    for (char **word = words; *word; word++)
        if (**word)
            g_string_append_printf(text, "%s%s", text->len > 0 ? "," : "", *word);
    /* A list or a tuple, but not [0]*3+[1]*58. */
    if (text->len > 1 && strchr("[(", *text->str) && strcspn(text->str, "])") == text->len - 1) {
        text->str[0] = text->str[text->len - 1] = ' ';
        g_strdelimit(g_strstrip(g_strdelimit(text->str, ",", ' ')), " ", ',');
    }
    return g_string_free(text, FALSE);
}

/* For a value that is all one ${NAME} or ${NAME:-fallback}; else a copy. The caller frees it. */
static char *with_environment(const Settings *test, const char *text)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\$\\{?(\\w+)(?::-([^${}]+))?}?$", text, G_REGEX_RAW, 0);
    if (!parts[0] || !parts[1])
        return g_strdup(text);
    g_autofree char *key = g_strconcat("ENV_VARS.", parts[1], NULL);
    const Setting *variable = settings_find(test, key);
    return g_strdup(variable && variable->text ? variable->text
                    : parts[2] && *parts[2]    ? parts[2]
                                               : text);
}

/* A test's values pass through a shell, and a switch that is false is left out. */
static void put_test_argument(Settings *flags, const Settings *test, const Setting *setting)
{
    g_autofree char *key = g_strdelimit(g_strdup(setting->key + strlen(TEST_ARGUMENTS)), "-", '_');
    g_autofree char *value = with_environment(test, setting->text ? setting->text : "true");
    g_autofree char *text = megatron_plain_value(value);
    if (names_match(text, "false"))
        return;
    bool is_unknown = strchr(text, '$') != NULL;
    settings_put_copy(flags, key,
                      &(Setting){key, is_unknown ? NULL : text, setting->place, is_unknown});
}

static void describe_test(Translation *from)
{
    g_autoptr(Settings) flags = settings_new(from->settings->source, SYNTAX_FLAGS);
    for (guint i = 0; i < from->settings->all->len; i++) {
        const Setting *setting = from->settings->all->pdata[i];
        if (g_str_has_prefix(setting->key, TEST_ARGUMENTS))
            put_test_argument(flags, from->settings, setting);
    }
    Translation command = {flags, from->job, from->notes};
    megatron_describe(&command);
    from->error = command.error;
    environment_describe(from, "ENV_VARS.");
}

const LaunchFormat megatron_test_format = {
    .name = "Megatron-LM",
    .emits = "megatron",
    .recognises = is_test,
    .describe = describe_test,
    .model_keys = "MODEL_ARGS.--num-layers",
};
