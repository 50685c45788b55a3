/* torchtitan's TOML, the JSON of its development branch, and the overrides of a command line. */
#include "launch/format.h"

#include <string.h>

#include "launch/syntax/flag_settings.h"
#include "launch/torchtitan/flavors.h"
#include "launch/torchtitan/keys.h"
#include "launch/torchtitan/layout.h"
#include "launch/torchtitan/recipe.h"
#include "model/shape_file.h"

static const char *const costly[] = {"*.disable_loss_parallel",
                                     "*.enable_compiled_autograd",
                                     "*.pipeline_parallel_schedule_csv",
                                     "*.early_step_in_backward",
                                     "*.emulate",
                                     "fault_tolerance.enable",
                                     "experimental.custom_*",
                                     "job.custom_*",
                                     "*.deterministic",
                                     "debug.detect_anomaly",
                                     "parallelism.module_fqns_per_model_part*",
                                     "parallelism.full_dtensor",
                                     "*.enable_fsdp_symm_mem",
                                     "*_converters.converters",
                                     NULL};

static const char *const harmless[] = {"@*",
                                       "job.*",
                                       "profiling.*",
                                       "profiler.*",
                                       "metrics.*",
                                       "lr_scheduler.*",
                                       "checkpoint.*",
                                       "validation.*",
                                       "validator.*",
                                       "comm.*",
                                       "debug.*",
                                       "memory_estimation.*",
                                       "fault_tolerance.*",
                                       "optimizer.*",
                                       "tokenizer*",
                                       "dataloader.*",
                                       "training.dataloader.*",
                                       "activation_checkpoint.*",
                                       "quantize.*",
                                       "float8.*",
                                       "mx.*",
                                       "model_spec.*",
                                       "*converters.*",
                                       "loss.*",
                                       "dump_folder",
                                       "*hf_assets_path",
                                       "model.tokenizer_path",
                                       "model.norm_type",
                                       "model.print_after_conversion",
                                       "training.dataset*",
                                       "training.*steps",
                                       "training.max_norm",
                                       "training.gc_*",
                                       "training.seed",
                                       "training.*float8*",
                                       "*.pipeline_parallel_*",
                                       "*.context_parallel_load_balancer",
                                       "parallelism.spmd_backend",
                                       "module",
                                       "config",
                                       NULL};

static bool recognises(const Settings *settings)
{
    static const char *const marks[] = {TITAN_FLAVOR,      "model_spec.flavor",
                                        "job.config_file", TITAN_LOCAL_BATCH,
                                        TITAN_SEQ,         TITAN_MICRO_TOKENS,
                                        TITAN_SHARD,       TITAN_TP,
                                        TITAN_PP,          "training.tensor_parallel_degree"};
    const Setting *program = settings_find(settings, FLAGS_PROGRAM);
    const char *name = program && program->text ? program->text : "";
    bool has_config =
        titan_named_file(settings) || settings_find(settings, FLAGS_ENVIRONMENT "MODULE");
    bool is_own = g_pattern_match_simple("*torchtitan?*train*", name) ||
                  (g_pattern_match_simple("*run*_train.sh", name) && has_config) ||
                  (settings_find(settings, "module") && settings_find(settings, "config")) ||
                  (settings->syntax == SYNTAX_TOML && settings_have(settings, "parallelism"));
    for (size_t i = 0; settings->syntax != SYNTAX_YAML && i < G_N_ELEMENTS(marks); i++)
        is_own |= settings_find(settings, marks[i]) != NULL;
    return is_own;
}

static void add_named_files(const Settings *settings, GPtrArray *paths)
{
    const Setting *file = settings->syntax == SYNTAX_FLAGS ? titan_named_file(settings) : NULL;
    if (file && file->text)
        g_ptr_array_add(paths, g_strdup(file->text));
}

/* A command's overrides win over a file, whichever came first. */
static void merge(Settings *first, const Settings *second)
{
    bool is_under = first->syntax == SYNTAX_FLAGS && second->syntax != SYNTAX_FLAGS;
    for (guint i = 0; i < second->all->len; i++) {
        const Setting *setting = second->all->pdata[i];
        if (!is_under || !settings_find(first, setting->key))
            settings_put_copy(first, setting->key, setting);
    }
    first->syntax = is_under ? second->syntax : first->syntax;
}

static const char *known_text(const Translation *from, const char *key)
{
    const Setting *setting = settings_find(from->settings, titan_key(from, key));
    return setting ? setting->text : NULL;
}

/* Returns its preset, or NULL. A Python configuration is named for its model: llama3_8b. */
static const char *describe_model(Translation *from)
{
    const char *name = known_text(from, TITAN_NAME);
    const char *flavor = known_text(from, TITAN_FLAVOR);
    const char *config = known_text(from, "config");
    config = config ? config : known_text(from, FLAGS_ENVIRONMENT "CONFIG");
    bool is_llama = !titan_has(from, TITAN_NAME) && titan_is_whole(from->settings);
    g_autofree char *words = flavor && (name || is_llama)
                                 ? g_strconcat(name ? name : "llama3", " ", flavor, NULL)
                                 : g_strdup(config);
    bool has_more = false;
    const char *preset = words ? titan_flavor_preset(words, &has_more) : NULL;
    if (preset)
        state_text(from, "model", preset);
    if (preset && has_more)
        state_not_modelled(from, flavor ? titan_key(from, TITAN_FLAVOR) : "config");
    return preset;
}

static void describe(Translation *from)
{
    titan_spell_out(from->settings);
    const char *preset = describe_model(from);
    ModelShape shape;
    bool has_experts = preset && shape_load(preset, NULL, &shape, NULL) && shape.experts > 0;
    titan_describe_layout(from);
    titan_describe_recipe(from, has_experts || stated_job_count(from->job, "ep", 1) > 1);
    translation_sort_rest(from, costly, harmless);
    if (from->settings->syntax == SYNTAX_FLAGS && !titan_is_whole(from->settings))
        notes_add(from->notes,
                  "%s: only torchtitan's overrides are read, and not the configuration under them, "
                  "which may set more; add its TOML, or the JSON of --debug.save_config_file, with "
                  "--launch",
                  from->settings->source);
}

const LaunchFormat torchtitan_format = {
    .name = "torchtitan",
    .emits = "torchtitan",
    .recognises = recognises,
    .add_named_files = add_named_files,
    .merge = merge,
    .describe = describe,
    .model_keys = TITAN_FLAVOR "|model_spec.flavor",
};
