#include "launch/torchtitan/recipe.h"

#include <string.h>

#include "base/names.h"
#include "launch/torchtitan/keys.h"

static bool is_given_as(Translation *from, const char *key, const char *pattern)
{
    const char *text = given_text(from, key);
    return text && g_pattern_match_simple(pattern, text);
}

/* What the converters make narrow. */
typedef struct {
    const char *linear; /* a value of --precision, or NULL */
    const char *experts;
    bool gathers_fp8;
    const char *key;
} Narrowing;

static const char *mx_precision(const char *recipe)
{
    return recipe && strstr(recipe, "fp4") ? "nvfp4" : "mxfp8";
}

static void take_converter(Translation *from, const char *name, Narrowing *narrowing)
{
    bool is_fp8 = g_str_has_suffix(name, "float8");
    const char *key = titan_key(from, is_fp8 ? TITAN_FP8_RECIPE : TITAN_MX_RECIPE);
    if (!is_fp8 && !g_str_has_suffix(name, "mx")) {
        state_not_modelled(from, TITAN_CONVERTERS);
        return;
    }
    const char *precision = is_fp8 ? "fp8" : mx_precision(given_text(from, key));
    *(strstr(name, "grouped_mm") ? &narrowing->experts : &narrowing->linear) = precision;
    if (is_given_as(from, key, "rowwise*") || is_given_as(from, key, "mxfp4*"))
        state_not_modelled(from, key);
}

/* The development branch lists each converter's own keys, and not its name. */
static void take_listed_converters(Translation *from, Narrowing *narrowing)
{
    for (guint i = 0; i < from->settings->all->len; i++) {
        Setting *setting = from->settings->all->pdata[i];
        if (!g_pattern_match_simple("*converters.*.recipe_name", setting->key) &&
            !g_pattern_match_simple("*converters.*.enable_fsdp_float8_all_gather", setting->key))
            continue;
        bool is_recipe = g_str_has_suffix(setting->key, "name");
        g_autofree char *fqns = g_strdup_printf(
            "%.*s.fqns", (int)(strrchr(setting->key, '.') - setting->key), setting->key);
        bool is_mx = is_recipe && is_given_as(from, setting->key, "*fp*");
        *(is_given_as(from, fqns, "*experts*") ? &narrowing->experts : &narrowing->linear) =
            is_mx ? mx_precision(setting->text) : "fp8";
        narrowing->key = "model_converters";
        narrowing->gathers_fp8 |= !is_recipe && given_switch(from, setting->key, false);
        if (is_given_as(from, setting->key, "rowwise*"))
            state_not_modelled(from, setting->key);
    }
}

static Narrowing given_narrowing(Translation *from)
{
    Narrowing narrowing = {.key = TITAN_CONVERTERS};
    const char *list = given_text(from, TITAN_CONVERTERS);
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
    for (char **name = names; *name; name++)
        if (*g_strstrip(*name))
            take_converter(from, *name, &narrowing);
    if (given_switch(from, "float8.enable_float8_linear", false) ||
        given_switch(from, "training.enable_float8_linear", false) ||
        is_given_as(from, "training.fp8_linear", "d*"))
        take_converter(from, "float8", &narrowing);
    if (is_given_as(from, "float8.moe_fqns_prototype", "?*") ||
        is_given_as(from, "mx.moe_fqns_prototype", "?*"))
        narrowing.experts = narrowing.linear;
    narrowing.gathers_fp8 = given_switch(from, titan_key(from, TITAN_FP8_GATHER), false);
    take_listed_converters(from, &narrowing);
    return narrowing;
}

/* Mixed precision comes with FSDP. Without it, TP and PP run in the stored type. */
static bool lacks_mixed_precision(Translation *from)
{
    const StatedJob *job = from->job;
    return stated_job_count(job, STATED_DP, 0) == 1 && stated_job_count(job, "cp", 1) == 1 &&
           (stated_job_count(job, "tp", 1) > 1 || stated_job_count(job, "pp", 1) > 1) &&
           !given_switch(from, TITAN_LOGGED_FSDP, titan_is_development(from->settings));
}

static void describe_precision(Translation *from, bool has_experts, bool stores_bf16)
{
    static const char *const types[] = {"bfloat16", "float16", "float32", NULL};
    enum { BF16, FP16, FP32 };
    static const char compute_key[] = "training.mixed_precision_param";
    int computed = given_choice(from, compute_key, types, BF16);
    if (computed == FP32 || (!stores_bf16 && lacks_mixed_precision(from)))
        state_not_modelled(from, compute_key);
    bool reduces_fp32 = given_choice(from, "training.mixed_precision_reduce", types, FP32) == FP32;
    if (stated_job_count(from->job, "zero", 0) > 0)
        state_text(from, "grad-reduce", reduces_fp32 ? "fp32" : "16-bit");

    Narrowing narrowing = given_narrowing(from);
    const char *narrow = narrowing.linear ? narrowing.linear
                         : has_experts    ? narrowing.experts
                                          : NULL;
    if (narrow || computed == FP16)
        state_text(from, "precision", narrow ? narrow : "fp16");
    /* stepsim has one type for all of a layer's products. */
    if (has_experts && g_strcmp0(narrowing.linear, narrowing.experts) != 0)
        state_not_modelled(from, narrowing.key);
    if (narrowing.gathers_fp8 && g_strcmp0(narrowing.linear, "fp8") == 0)
        state_switch(from, "fp8-param-gather", true);
}

static void describe_optimizer(Translation *from, bool stores_bf16)
{
    static const char kernel_key[] = "optimizer.implementation";
    const char *name = given_text(from, "optimizer.name");
    bool is_muon = name && names_match(name, "muon");
    bool has_bf16_moments = is_given_as(from, kernel_key, "*bf16");
    if (is_muon || stores_bf16 || has_bf16_moments)
        state_text(from, "optimizer", is_muon ? "muon" : stores_bf16 ? "pure-bf16" : "adam-bf16");
    if (name && !is_muon && !names_match(name, "adam") && !names_match(name, "adamw"))
        state_not_modelled(from, "optimizer.name");
    if (is_given_as(from, kernel_key, "for*"))
        state_not_modelled(from, kernel_key);

    uint32_t zero = stated_job_count(from->job, "zero", 0);
    if (!given_switch(from, TITAN_OFFLOAD, false) || zero == 0)
        return;
    state_text(from, "offload", zero == 3 ? "optimizer,weights" : "optimizer");
    if (zero != 3)
        state_not_modelled(from, TITAN_OFFLOAD);
}

enum { AC_NONE, AC_FULL, AC_SELECTIVE, AC_BUDGET };

/* Since June 2026 the mode is a class, which its JSON tells only by the keys that it has. */
static int mode_without_name(Translation *from)
{
    const Settings *settings = from->settings;
    Setting *table = settings_find(settings, "activation_checkpoint");
    if (table && !table->text && !table->is_unknown)
        return AC_NONE;
    if (!titan_is_development(settings) || settings->syntax == SYNTAX_FLAGS ||
        !settings_have(settings, "activation_checkpoint"))
        return settings->syntax == SYNTAX_LOG ? AC_NONE : AC_SELECTIVE;
    if (settings_have(settings, "activation_checkpoint.force_recompute_mm_shapes_by_fqns"))
        return AC_SELECTIVE;
    return settings_have(settings, "activation_checkpoint.memory_budget") ? AC_BUDGET : AC_FULL;
}

static void describe_checkpointing(Translation *from)
{
    static const char *const modes[] = {"none", "full", "selective", "memory_budget", NULL};
    /* "None" counts as absent elsewhere. */
    const Setting *named = settings_find(from->settings, TITAN_AC_MODE);
    int mode = given_choice(from, TITAN_AC_MODE, modes, named ? AC_NONE : mode_without_name(from));
    bool is_by_operator =
        titan_has(from, TITAN_AC_OPTION)
            ? given_lists(from, TITAN_AC_OPTION, "op")
            : titan_is_development(from->settings) || !titan_is_whole(from->settings);
    if (mode == AC_SELECTIVE && !is_by_operator) {
        uint64_t every = given_count(from, TITAN_AC_OPTION, 2);
        if (every > 1)
            state_count(from, STATED_RECOMPUTE_EVERY, every);
        mode = AC_FULL;
    }
    state_text(from, "recompute", modes[mode == AC_BUDGET ? AC_SELECTIVE : mode]);
    if (mode == AC_BUDGET)
        state_not_modelled(from, "activation_checkpoint.memory_budget");
}

static void describe_compilation(Translation *from)
{
    bool is_on = given_switch(from, titan_key(from, TITAN_COMPILE), false);
    bool has_list = titan_has(from, TITAN_COMPILED);
    bool has_layers = !has_list || given_lists(from, TITAN_COMPILED, "model");
    bool has_loss = !has_list || given_lists(from, TITAN_COMPILED, "loss");
    const char *backend = given_text(from, "compile.backend");
    bool fuses = is_on && has_layers && !(backend && strstr(backend, "eager"));
    state_text(from, "stack", fuses ? "torch-compile" : "torch-eager");
    if (is_on && has_layers != has_loss)
        state_not_modelled(from, TITAN_COMPILED);
    if (is_on && backend && !names_match(backend, "inductor"))
        state_not_modelled(from, "compile.backend");
}

void titan_describe_recipe(Translation *from, bool has_experts)
{
    static const char *const stored_types[] = {"float32", "bfloat16", NULL};
    bool stores_bf16 = given_choice(from, TITAN_DTYPE, stored_types, 0) == 1;
    describe_precision(from, has_experts, stores_bf16);
    describe_optimizer(from, stores_bf16);
    describe_checkpointing(from);
    describe_compilation(from);
    state_copy(from, "loss.num_chunks", "loss-chunks", NULL);
}
