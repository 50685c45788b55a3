#include "support/expect.h"
#include "support/program.h"

#define FIXED " --micro-batch 1 --cp 1 --zero 1 --emit megatron"

Test(megatron, a_dense_winner_has_every_setting)
{
    g_autofree char *line =
        shell_output("stepsim sweep --model llama3-70b --gpus 128 --global-batch 64 --seq 4096 "
                     "--tp 4 --pp 8 --vpp 2 --sequence-parallel --recompute full" FIXED);
    expect_text(
        line, "--num-layers 80 --hidden-size 8192 --ffn-hidden-size 28672 --num-attention-heads 64 "
              "--group-query-attention --num-query-groups 8 --vocab-size 128256 --swiglu "
              "--attention-dropout 0 --hidden-dropout 0 "
              "--untie-embeddings-and-output-weights --disable-bias-linear --normalization RMSNorm "
              "--position-embedding-type rope "
              "--seq-length 4096 --max-position-embeddings 4096 --tensor-model-parallel-size 4 "
              "--sequence-parallel "
              "--pipeline-model-parallel-size 8 --num-virtual-stages-per-pipeline-rank 2 "
              "--micro-batch-size 1 --global-batch-size 64 --bf16 "
              "--use-distributed-optimizer --recompute-granularity full --recompute-method uniform "
              "--recompute-num-layers 1 "
              "--overlap-grad-reduce --overlap-param-gather\n");
}

Test(megatron, uneven_chunks_become_a_layout)
{
    g_autofree char *line =
        shell_output("stepsim sweep --model deepseek-v3 --gpus 1024 --global-batch 1024 --seq 1024 "
                     "--tp 2 --pp 4 --vpp 2 --ep 64 --layer-split even" FIXED);
    expect_contains(line, "--pipeline-model-parallel-layout 'Et*7|t*8|t*8|t*8|t*8|t*8|t*7|t*7L'");
    expect_contains(line, "--moe-layer-freq '[0]*3+[1]*58'");
    expect_contains(line, "--expert-tensor-parallel-size 1");
    expect_contains(line, "--multi-latent-attention");
    expect_lacks(line, "virtual");
}

Test(megatron, open_axes_hold_only_what_it_accepts)
{
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep --model llama3-8b --gpus 8 --global-batch 8 --seq 512 --overlap "
                   "dp,tp --top 100000 --format json");
    expect(json_length(sweep, "/results") > 100);
    for (size_t i = 0; i < json_length(sweep, "/results"); i++) {
        json_object *result = json_at(sweep, "/results/%zu", i);
        expect(json_number(result, "/zero") < 2 || json_number(result, "/pp") < 2);
        expect(json_number(result, "/vpp") < 2 || json_number(result, "/pp") > 2);
        expect(json_number(result, "/tp") < 2 || json_number(result, "/sequence_parallel") > 0);
    }
    expect_refusal(1, "only 1f1b",
                   "stepsim sweep --model llama3-8b --gpus 8 --global-batch 8 --seq 512 --pp 2 "
                   "--schedule gpipe" FIXED);
}

#define SMALL                                                                                      \
    "stepsim sweep --gpus 64 --global-batch 64 --seq 1024 --micro-batch 1 --zero 1 --recompute "   \
    "full "                                                                                        \
    "--set memory_gib=1000 --emit megatron "
#define PLAIN "--tp 1 --cp 1 --pp 1 --vpp 1 "

/* Each is the flags of a sweep, and parts of its line. */
static const char *const layer_cases[][5] = {
    {PLAIN "--model gpt-oss-20b",
     "--softmax-type learnable --window-size 127,0 --window-attn-skip-freq '([1]*1+[0]*1)*12'",
     "--untie-embeddings-and-output-weights --normalization RMSNorm"},
    {PLAIN "--model qwen2.5-7b", "--disable-bias-linear --add-qkv-bias"},
    {PLAIN "--model qwen3-next-80b-a3b", "--attention-output-gate", "--moe-shared-expert-gate",
     "gated_delta_net --linear-attention-freq '([1]*3+[0]*1)*12' --linear-num-key-heads 16 "
     "--linear-num-value-heads 32 --linear-key-head-dim 128"},
    {"--tp 1 --cp 2 --pp 2 --vpp 1 --layer-split 32,29 --mtp-layers 1 --model deepseek-v3.2",
     "dsa --dsa-indexer-n-heads 64 --dsa-indexer-head-dim 128 --dsa-indexer-topk 2048 --vocab",
     "--moe-router-num-groups 8 --moe-router-group-topk 4", "--mtp-num-layers 1",
     "all_gather --pipeline-model-parallel-size 2 --pipeline-model-parallel-layout 'Et*32|t*29mL'"},
    {PLAIN "--model shared.ini", "--dsa-indexer-topk-freq 4 --dsa-indexer-skip-topk-offset 3"},
    {"--tp 1 --cp 1 --pp 2 --vpp 1 --layer-split 3,2 --mtp-layers 2 --model hybrid.ini",
     "--num-layers 6 ", "--hybrid-layer-pattern 'ME*|M-E/*E/*E'", "--moe-latent-size 1024",
     "--mamba-num-heads 128 --mamba-head-dim 64 --mamba-state-dim 128 --mamba-num-groups 8"},
    {"--tp 1 --cp 2 --pp 1 --model window.ini", "--cp-comm-type all_gather p2p all_gather p2p --"},
    {PLAIN "--model order.ini", "--moe-layer-freq '([0]*1+[1]*1)*16'"},
};

static void write_models(void)
{
    scratch_write("shared.ini",
                  "base = deepseek-v3.2\nlayers = 9\nlayer_pattern = II(IRRR)*/D3S*\n");
    scratch_write("hybrid.ini",
                  "base = nemotron3-super-120b-a12b\nlayers = 5\nlayer_pattern = M-AM-/-S-DS\n");
    scratch_write("window.ini",
                  "base = llama3-8b\nlayers = 4\nlayer_pattern = (WA)*/D*\nwindow = 64\n");
    scratch_write("order.ini", "base = mixtral-8x7b\nlayer_pattern = A*/(DE)*\nffn_hidden = 64\n");
}

Test(megatron, each_kind_of_layer_is_stated)
{
    write_models();
    for (size_t i = 0; i < G_N_ELEMENTS(layer_cases); i++) {
        g_autofree char *line = shell_output(SMALL "%s", layer_cases[i][0]);
        for (size_t j = 1; j < G_N_ELEMENTS(layer_cases[i]) && layer_cases[i][j]; j++)
            expect_contains(line, layer_cases[i][j]);
    }
}

Test(megatron, every_flag_is_one_that_it_has)
{
    g_autofree char *known = shared_path("reference/megatron-flags.txt");
    write_models();
    for (size_t i = 0; i < G_N_ELEMENTS(layer_cases); i++) {
        g_autofree char *unknown = shell_output(SMALL "%s >line && grep -oE -e '--[a-z][a-z0-9-]*' "
                                                      "line | { grep -vxFf '%s' || test $? = 1; }",
                                                layer_cases[i][0], known);
        expect_text(unknown, "");
    }
}

Test(megatron, a_model_that_it_cannot_state_is_refused)
{
    static const char *const cases[][3] = {
        {"base = llama4-scout", "", "no chunked attention"},
        {"base = kimi-linear-48b-a3b", "", "Kimi's linear attention"},
        {"base = gemma3-27b", "", "one norm before each mixer"},
        {"base = gemma4-31b", "", "window layers have the heads"},
        {"base = qwen3-8b\nqk_norm_kind = all-heads", "", "each head by itself"},
        {"base = llama3-8b\nmlp_bias = yes", "", "biases are on all matrices"},
        {"base = llama3-8b\nv_head_dim = 64", "", "as wide as that of the keys"},
        {"base = deepseek-v3.2\nlayer_pattern = IRIRRI*/D3S*", "", "fixed period"},
        {"base = nemotron3-nano-30b-a3b\nmamba_taps = 3", "", "four taps"},
        {"base = qwen3-vl-30b-a3b", "--image-tokens 256", "a vision tower"},
        {"base = gpt-oss-20b\nlayer_pattern = (AW)*/E*", "--mtp-layers 1", "like the model's last"},
        {"base = gpt-oss-20b", "--etp 2", "experts that have biases"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write("m.ini", cases[i][0]);
        expect_refusal(1, cases[i][2], SMALL PLAIN "--model m.ini %s", cases[i][1]);
    }
}
