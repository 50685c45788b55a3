#include "model/census.h"
#include "model/shapes.h"
#include "support/expect.h"
#include "support/program.h"

/* The counts of the models' own weight files. */
static const struct {
    const char *preset;
    const char *config;
    double parameters;
} published[] = {
    {"llama3-8b", "Meta-Llama-3.1-8B", 8030261248},
    {"llama3-405b", "Meta-Llama-3.1-405B", 405853388800},
    {"qwen3-32b", "Qwen3-32B", 32762123264},
    {"mixtral-8x7b", "Mixtral-8x7B-v0.1", 46702792704},
    {"qwen3-235b-a22b", "Qwen3-235B-A22B", 235093634560},
    {"deepseek-v3", "DeepSeek-V3", 671026404352},
};

Test(shape, presets_have_the_published_parameters_and_read_back)
{
    for (size_t i = 0; i < G_N_ELEMENTS(published); i++) {
        ModelShape shape = shape_named(published[i].preset);
        expect_equal(census_of(&shape, NULL).parameters, published[i].parameters);
        g_autofree char *text = shape_format(&shape);
        scratch_write("shown.ini", text);
        shape = shape_named("shown.ini");
        expect_equal(census_of(&shape, NULL).parameters, published[i].parameters);
    }
}

Test(shape, configs_have_the_published_parameters)
{
    for (size_t i = 0; i < G_N_ELEMENTS(published); i++) {
        g_autofree char *name = g_strdup_printf("corpus/hf-configs/%s.json", published[i].config);
        g_autofree char *path = shared_path(name);
        ModelShape shape = shape_named(path);
        expect_equal(census_of(&shape, NULL).parameters, published[i].parameters);
    }
}

Test(shape, dense_flops_are_six_a_weight_and_half_the_attention)
{
    const double h = 12288;
    ModelShape shape = shape_named("gpt3-175b");
    expect_equal(census_of(&shape, &(Recipe){.seq = 2048}).flops_per_token,
                 96 * (72 * h * h + 6 * 2048 * h) + 6 * h * 51200);
}

Test(shape, only_the_chosen_experts_cost_flops)
{
    const double h = 4096;
    double layer_weights = 2 * h * h + 2 * h * 1024 + 2 * 3 * h * 14336 + 8 * h;
    ModelShape shape = shape_named("mixtral-8x7b");
    expect_equal(census_of(&shape, &(Recipe){.seq = 4096}).flops_per_token,
                 32 * (6 * layer_weights + 6 * 4096 * h) + 6 * h * 32000);
}

#define LLAMA_KEYS                                                                                 \
    "\"hidden_size\": 64, \"intermediate_size\": 128, \"num_attention_heads\": 4, "                \
    "\"num_hidden_layers\": 2"

Test(shape, a_config_is_never_guessed_at)
{
    expect_bad_model("{\"model_type\": \"mamba\", \"vocab_size\": 100, " LLAMA_KEYS "}", "mamba");
    expect_bad_model("{\"model_type\": \"llama\", \"vocab_size\": null, " LLAMA_KEYS "}",
                     "no vocab");
    expect_bad_model("{\"model_type\": \"llama\", \"vocab_size\": -1, " LLAMA_KEYS "}",
                     "vocab_size");
    expect_bad_model("{\"model_type\": \"llama\",\n\"vocab_size\" 1}", "config.json:2:");
}

Test(shape, a_folder_with_gpt2s_config_has_its_published_parameters)
{
    g_free(shell_output("mkdir small"));
    scratch_write("small/config.json",
                  "{\"model_type\": \"gpt2\", \"n_layer\": 12, \"n_embd\": 768, \"n_head\": 12, "
                  "\"n_inner\": null, \"n_positions\": 1024, \"vocab_size\": 50257}");
    ModelShape shape = shape_named("small");
    expect_text(shape.name, "small");
    expect_equal(census_of(&shape, NULL).parameters, 124439808);
}

Test(shape, layers_that_a_shape_cannot_hold_are_refused)
{
    expect_bad_model(
        "{\"model_type\": \"llama\", \"vocab_size\": 9, \"num_experts\": 8, " LLAMA_KEYS "}",
        "num_experts is 8, which stepsim cannot model");
}

Test(shape, keys_that_contradict_each_other_are_refused)
{
    static const char *const cases[][2] = {
        {"base = llama3-8b\nkv_heads = 5", "a divisor of the 32 heads"},
        {"base = llama3-8b\nq_lora_rank = 64", "belong to MLA"},
        {"base = deepseek-v3\nkv_heads = 8", "MLA has a key for each head"},
        {"base = mixtral-8x7b\ntop_k = 9", "at most the 8 experts"},
        {"base = deepseek-v3\ndense_layers = 61", "fewer than the 61 layers"},
        {"layers = 1\nhidden = 64\nheads = 3\nffn_hidden = 8\nvocab = 8", "expected a head_dim"},
        {"layers = 1\nhidden = 64\nheads = 4\nffn_hidden = 8\nvocab = 8", "has no gated_mlp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_bad_model(cases[i][0], cases[i][1]);
}
