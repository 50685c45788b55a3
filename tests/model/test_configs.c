/* How each model_type's config.json is read. */
#include "base/embedded.h"
#include "base/ini.h"
#include "base/table.h"
#include "model/census.h"
#include "model/hf/model_type.h"
#include "model/shapes.h"
#include "support/program.h"

/* What `show` prints must be the same model, in every key and in every count. */
static void expect_to_read_back(const ModelShape *shape)
{
    const Recipe recipe = {.seq = 16384, .mtp_layers = 1};
    g_autofree char *text = shape_format(shape);
    ModelShape again = shape_of(text);
    g_autofree char *text_again = shape_format(&again);
    g_autofree char *pattern = layer_pattern_spell_out(shape);
    expect_text(text_again, text);
    expect_pattern(shape->name, &again, pattern);
    expect_at(shape->name, memcmp(again.kind_keys, shape->kind_keys, sizeof again.kind_keys) == 0);
    Census before = census_of(shape, &recipe);
    Census after = census_of(&again, &recipe);
    expect_equal_at(shape->name, (int64_t)after.parameters, (int64_t)before.parameters);
    expect_near_at(shape->name, after.vision_parameters, before.vision_parameters, 0);
    expect_near_at(shape->name, after.flops_per_token, before.flops_per_token, 0);
}

static const char *reference_text(const Table *table, guint row, const char *column)
{
    return table_cell(table, row, table_column(table, column));
}

static void expect_as_reference(const ModelShape *shape, const Table *table, guint row)
{
    Census census = census_of(shape, NULL);
    const struct {
        const char *column;
        double value;
        double tolerance;
    } figures[] = {{"parameters", census.parameters, 64},
                   {"active_parameters", census.active_parameters, 64},
                   {"vision_parameters", census.vision_parameters, census.vision_parameters / 500},
                   {"mtp_layers", shape->declared_mtp_layers, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        expect_near_at(shape->name, figures[i].value,
                       g_ascii_strtod(reference_text(table, row, figures[i].column), NULL),
                       figures[i].tolerance);
    expect_pattern(shape->name, shape, reference_text(table, row, "layer_pattern"));
}

Test(configs, real_ones_have_the_counts_of_transformers_or_are_refused_by_name)
{
    static const char *const refused[] = {"deepseek_v4", "minimax_m3_vl", "jamba", "lfm2_moe",
                                          NULL};
    g_autofree char *reference = shared_path("reference/architectures.csv");
    g_autofree char *folder = shared_path("corpus/architectures");
    g_autoptr(Table) table =
        table_load(reference, (const char *const[]){"file", "parameters", NULL}, NULL);
    expect(table_row_count(table) > 70);
    for (guint row = 0; row < table_row_count(table); row++) {
        const char *file = reference_text(table, row, "file");
        const char *type = reference_text(table, row, "model_type");
        g_autofree char *path = g_build_filename(folder, file, NULL);
        const char *cause = g_strv_contains(refused, type)          ? type
                            : g_str_equal(file, "gemma-4-E4B.json") ? "hidden_size_per_layer_input"
                                                                    : NULL;
        if (cause) {
            expect_refusal(1, cause, "stepsim show '%s'", path);
            continue;
        }
        ModelShape shape = shape_named(path);
        expect_as_reference(&shape, table, row);
        expect_to_read_back(&shape);
    }
}

Test(configs, every_preset_reads_back)
{
    g_auto(GStrv) names = embedded_preset_names("models");
    for (char **name = names; *name; name++) {
        ModelShape shape = shape_named(*name);
        expect_to_read_back(&shape);
    }
}

Test(configs, every_hub_name_has_its_preset)
{
    g_autoptr(TextReader) reader = embedded_open(embedded_file("configs/hub_names.ini"));
    g_autoptr(Ini) names = ini_read(reader, NULL);
    for (guint i = 0; i < names->entries->len; i++) {
        const IniEntry *entry = &g_array_index(names->entries, IniEntry, i);
        expect_at(entry->key, embedded_find_preset("models", entry->value) != NULL);
    }
}

/* Two classes have defaults that make no model, or none that can be simulated. */
static const char *keys_that_type_needs(const char *type)
{
    return g_str_has_prefix(type, "gemma4")   ? ", \"hidden_size_per_layer_input\": 0"
           : g_str_equal(type, "deepseek_v2") ? ", \"num_experts_per_tok\": 6"

                                              : "";
}

Test(configs, every_type_loads_from_its_defaults_or_says_what_it_has)
{
    g_autoptr(JsonText) types = model_types_read();
    json_object_object_foreach(json_at(types->root, "/types"), name, entry)
    {
        g_autofree char *text =
            g_strdup_printf("{\"model_type\": \"%s\"%s}", name, keys_that_type_needs(name));
        if (json_object_object_get(entry, "has")) {
            expect_bad_model(text, json_text(entry, "/has"));
            continue;
        }
        ModelShape shape = shape_of(text);
        expect_text_at(name, shape.not_modelled, "");
        expect_to_read_back(&shape);
    }
}

/* Single quotes stand for JSON's. */
static char *config_of(const char *type, const char *keys)
{
    return g_strdelimit(g_strdup_printf("{'model_type': '%s', %s}", type, keys), "'", '"');
}

#define SIX "'num_hidden_layers': 6, "

Test(configs, each_rule_gives_its_layers)
{
    static const char *const cases[][3] = {
        {"mistral", SIX "'vocab_size': 9", "WWWWWW/DDDDDD"},
        {"mistral", SIX "'sliding_window': null", "AAAAAA/DDDDDD"},
        {"qwen2", SIX "'max_window_layers': 4", "AAAAAA/DDDDDD"},
        {"qwen2", SIX "'max_window_layers': 4, 'use_sliding_window': true", "AAAAWW/DDDDDD"},
        {"qwen3_moe", SIX "'decoder_sparse_step': 2, 'mlp_only_layers': [3]", "AAAAAA/DEDDDE"},
        {"qwen3_moe", SIX "'num_experts': 0", "AAAAAA/DDDDDD"},
        {"qwen3_next", SIX "'full_attention_interval': 3", "GGAGGA/SSSSSS"},
        {"qwen3_next",
         "'num_hidden_layers': 2, 'layer_types': ['full_attention', 'linear_attention']", "AG/SS"},
        {"gemma3_text", SIX "'sliding_window_pattern': 3", "WWAWWA/DDDDDD"},
        {"gemma4_text", "'num_hidden_layers': 8, 'hidden_size_per_layer_input': 0",
         "WWWWWAWA/DDDDDDDD"},
        {"llama4_text", SIX "'no_rope_layers': [], 'interleave_moe_layer_step': 2",
         "CCCACC/DSDSDS"},
        {"llama4_text", SIX "'no_rope_layers': [0, 1, 1, 1, 1, 0], 'moe_layers': [0]",
         "ACCCCA/SDDDDD"},
        {"deepseek_v3", SIX "'n_shared_experts': null", "LLLLLL/DDDEEE"},
        {"deepseek_v3", SIX "'first_k_dense_replace': 9", "LLLLLL/DDDDDD"},
        {"gemma4_text",
         "'num_hidden_layers': 2, 'hidden_size_per_layer_input': 0, 'layer_types': "
         "['sliding_attention', 'sliding_attention']",
         "WA/DD"},
        {"kimi_linear", SIX "'vocab_size': 9", "KKKKLK/DSSSSS"},
        {"granitemoehybrid", SIX "'shared_intermediate_size': 0", "MMMMMM/EEEEEE"},
        {"deepseek_v32", "'num_hidden_layers': 2, 'mlp_layer_types': ['sparse', 'dense']", "II/SD"},
        {"glm_moe_dsa", SIX "'index_topk_freq': 3", "IIRRIR/DDDSSS"},
        {"kimi_linear", SIX "'linear_attn_config': {'kda_layers': [1, 2, 6]}", "KKLLLK/DSSSSS"},
        {"ernie4_5_moe", SIX "'moe_layer_start_index': 2, 'moe_layer_end_index': 4",
         "AAAAAA/DDSSSD"},
        {"granitemoehybrid", SIX "'num_local_experts': 0", "MMMMMM/DDDDDD"},
        {"bamba", SIX "'attn_layer_indices': [1, 4]", "MAMMAM/DDDDDD"},
        {"falcon_h1", SIX "'vocab_size': 9", "PPPPPP/DDDDDD"},
        {"nemotron_h", "'hybrid_override_pattern': 'M-*E'", "M-A-/-D-S"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = config_of(cases[i][0], cases[i][1]);
        ModelShape shape = shape_of(text);
        expect_pattern(text, &shape, cases[i][2]);
        expect_text_at(text, shape.not_modelled, "");
    }
}

#define GEMMA_LAYERS                                                                               \
    "'hidden_size_per_layer_input': 0, 'per_layer_config': {'05': {'num_key_value_heads': 2}, "    \
    "'11': {'num_key_value_heads': "
#define TIED "'tie_word_embeddings': "

Test(configs, a_key_comes_from_the_file_an_alias_or_the_class)
{
    static const struct {
        const char *type;
        const char *keys;
        const char *key;
        uint32_t value;
    } cases[] = {
        {"mistral", "'vocab_size': 9", "kv_heads", 8},
        {"mistral", "'num_key_value_heads': null", "kv_heads", 32},
        {"qwen3", "'hidden_size': 1024", "head_dim", 128},
        {"qwen3", "'hidden_size': 1024, 'head_dim': null", "head_dim", 32},
        {"glm4_moe", "'num_attention_heads': 96", "head_dim", 4096 / 96},
        {"gemma4_text", GEMMA_LAYERS "2}}", "kv_heads", 2},
        {"qwen2_moe", "'sliding_window': 0", "window", 0},
        {"gemma2", "'sliding_window': null", "window", 1000000000},
        {"qwen3_moe", "'num_local_experts': 24", "experts", 24},
        {"deepseek_v3", "'n_shared_experts': 3", "shared_ffn_hidden", 3 * 2048},
        {"deepseek_v3", "'num_mtp_modules': 2", "declared_mtp_layers", 2},
        {"deepseek_v2", "'num_experts_per_tok': 6, 'n_group': 8, 'topk_group': 3", "top_groups", 0},
        {"deepseek_v2",
         "'num_experts_per_tok': 6, 'n_group': 8, 'topk_group': 3, 'topk_method': "
         "'group_limited_greedy'",
         "top_groups", 3},
        {"bamba", "'mamba_expand': 3", "mamba_width", 3 * 4096},
        {"nemotron_h", "'expand': 7, 'mamba_num_heads': 16", "mamba_width", 16 * 64},
        {"gemma3", "'text_config': {'hidden_size': 640}", "vocab", 262208},
        {"mistral3", "'text_config': {'model_type': 'ministral3'}", "layers", 34},
        {"unknown_wrapper", "'text_config': {'model_type': 'llama', 'hidden_size': 64}", "hidden",
         64},
        {"qwen2_5_vl", "'hidden_size': 2048", "hidden", 2048},
        {"qwen3_vl", "'text_config': {}, 'vision_config': {'depth': 5}", "vision_layers", 5},
        {"qwen3_vl", TIED "false, 'text_config': {" TIED "true}", "tied_embeddings", 0},
        {"qwen3_vl", "'text_config': {" TIED "true}", "tied_embeddings", 1},
        {"qwen3_vl_moe", "'text_config': {}", "tied_embeddings", 0},
        {"gemma3", "'text_config': {}", "tied_embeddings", 1},
        {"mistral3", "'text_config': {}", "tied_embeddings", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = config_of(cases[i].type, cases[i].keys);
        ModelShape shape = shape_of(text);
        expect_equal_at(text, shape_count(&shape, cases[i].key), cases[i].value);
    }
}

Test(configs, a_key_that_is_not_simulated_is_named)
{
    static const char *const cases[][3] = {
        {"llama", "'new_trick': 2, 'old_trick': 0, 'rope_theta': 5, 'torch_dtype': 'float8'",
         "new_trick"},
        {"gemma3", "'outer_trick': true, 'text_config': {'inner_trick': [1]}",
         "inner_trick,outer_trick"},
        {"qwen3_moe", "'num_experts': 16, 'num_local_experts': 16", ""},
        {"gemma4_text", GEMMA_LAYERS "1}}", "per_layer_config"},
        {"nemotron_h", "'mtp_layers_block_type': ['full_attention', 'moe']", ""},
        {"nemotron_h", "'mtp_layers_block_type': ['mamba']", "mtp_layers_block_type"},
        {"qwen3_next", "'attn_output_gate': false", "attn_output_gate"},
        {"llama", "'is_causal': true, 'architectures': ['LlamaForCausalLM']", ""},
        {"llama", "'is_causal': false", "is_causal"},
        {"llama", "'architectures': ['LlamaForSequenceClassification']", "architectures"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = config_of(cases[i][0], cases[i][1]);
        scratch_write("config.json", text);
        g_autoptr(json_object) run = shell_json(
            "stepsim run --model config.json --gpus 8 --global-batch 8 --seq 64 --format json");
        g_auto(GStrv) names = g_strsplit(cases[i][2], ",", -1);
        expect_equal_at(text, (int64_t)json_length(run, "/not_modelled"), g_strv_length(names));
        for (size_t j = 0; names[j]; j++)
            expect_text(json_text(run, "/not_modelled/%zu", j), names[j]);
    }
}

Test(configs, what_cannot_be_simulated_is_refused_by_name)
{
    static const char *const cases[][3] = {
        {"rwkv", "'hidden_size': 64", "'rwkv' is unknown"},
        {"gemma3", "'text_config': {'model_type': 'jamba'}", "'jamba' has Mamba-1"},
        {"gemma4_text", "'hidden_size_per_layer_input': 0, 'num_kv_shared_layers': 4",
         "num_kv_shared_layers is 4"},
        {"qwen3", "'num_hidden_layers': 1, 'layer_types': ['conv']", "layer 0 is 'conv'"},
        {"qwen3", SIX "'layer_types': ['full_attention']", "layer_types: it has 1 items"},
        {"bamba", "'attn_layer_indices': 3", "attn_layer_indices: it is no list"},
        {"bamba", "'attn_layer_indices': ['first']", "attn_layer_indices: 'first'"},
        {"nemotron_h", "'hybrid_override_pattern': 'MX'", "layer 1 is 'X'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = config_of(cases[i][0], cases[i][1]);
        expect_bad_model(text, cases[i][2]);
    }
}

#define IN_CACHE "HF_HUB_CACHE=$PWD/home/hub stepsim "

Test(configs, a_hub_name_is_in_the_cache_or_a_preset)
{
    g_autofree char *preset = shell_output(IN_CACHE "show Qwen/Qwen3-8B-Base");
    expect_contains(preset, "name = qwen3-8b ");
    expect_refusal(1, "hf download Qwen/Qwen3-9B config.json", IN_CACHE "show Qwen/Qwen3-9B");
    g_free(shell_output(
        "r=home/hub/models--Qwen--Qwen3-8B; mkdir -p $r/refs $r/snapshots/a $r/snapshots/b &&"
        "echo b >$r/refs/main && for n in a:3 b:5; do echo '{\"model_type\": \"qwen3\", "
        "\"num_hidden_layers\": '${n#*:}'}' >$r/snapshots/${n%%:*}/config.json; done"));
    g_autofree char *cached = shell_output(IN_CACHE "show Qwen/Qwen3-8B");
    expect_contains(cached, "\nlayers = 5 ");
    g_autofree char *only = shell_output("rm -r home/hub/*/refs home/hub/*/snapshots/b && unset "
                                         "HF_HUB_CACHE && HF_HOME=home stepsim show Qwen/Qwen3-8B");
    expect_contains(only, "\nlayers = 3 ");
}

/* The counts are those of the published checkpoints. */
Test(configs, small_presets_for_fine_tuning_have_their_published_sizes)
{
    static const char *const sizes[][2] = {{"Qwen/Qwen3-1.7B", "1720574976"},
                                           {"Qwen/Qwen3-4B-Instruct-2507", "4022468096"},
                                           {"meta-llama/Llama-3.2-3B", "3212749824"}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(json_object) run =
            shell_json("stepsim run --model %s --gpus 1 --global-batch 1 --seq 128 --format json",
                       sizes[i][0]);
        expect_text(json_text(run, "/parameters"), sizes[i][1]);
    }
}
