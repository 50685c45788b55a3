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
              "--overlap-grad-reduce --overlap-param-gather --tp-comm-overlap "
              "--cross-entropy-loss-fusion\n");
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

#define DENSE "--model llama3-8b "
#define EXPERTS "--model qwen3-30b-a3b --ep 8 --etp 1 "
#define BARE                                                                                       \
    "stepsim sweep --gpus 16 --global-batch 32 --seq 1024 --micro-batch 1 --set memory_gib=1000 "  \
    "--emit megatron "

/* Each is the flags of a sweep, and a part of its line. */
static const char *const setting_cases[][2] = {
    {PLAIN DENSE "--zero 1 --shard-group 4", "--num-distributed-optimizer-instances 4"},
    {PLAIN DENSE "--optimizer muon", "--optimizer muon"},
    {PLAIN DENSE "--optimizer adam-bf16", "--exp-avg-dtype bf16 --exp-avg-sq-dtype bf16"},
    {PLAIN DENSE "--offload optimizer", "--optimizer-cpu-offload --use-precision-aware-optimizer"},
    {PLAIN DENSE "--offload activations --offload-layers 4", "--cpu-offloading-num-layers 4"},
    {PLAIN EXPERTS "--offload expert-activations", "--offload-modules expert_fc1 moe_act"},
    {PLAIN DENSE "--recompute full --recompute-layers 5", "block --recompute-num-layers 5"},
    {PLAIN DENSE "--recompute selective --recompute-modules mlp,moe,layernorm",
     "selective --recompute-modules layernorm mlp --"},
    {PLAIN DENSE "--zero 3 --grad-reduce fp32", "--megatron-fsdp-grad-comm-dtype fp32"},
    {PLAIN DENSE "--zero 2 --gradients fp32 --grad-reduce 16-bit",
     "main-grads-dtype fp32 --megatron-fsdp-grad-comm-dtype bf16"},
    {PLAIN DENSE "--cluster gb200-nvl72 --precision nvfp4 --fp8-param-gather",
     "--bf16 --fp4-format e2m1 --fp4-recipe nvfp4 --fp4-param-gather"},
    {PLAIN DENSE "--cluster gb200-nvl72 --precision mxfp8 --fp8-param-gather --zero 1",
     "--fp8-recipe mxfp8 --fp8-param-gather --reuse-grad-buf"},
    {PLAIN DENSE "--doc-length 256", "--dataloader-inter-document-masking"},
    {PLAIN DENSE "--cuda-graphs full", "--cuda-graph-impl full_iteration"},
    {PLAIN EXPERTS "--cuda-graphs partial --fused-experts", "op-fuser --cuda-graph-modules attn"},
    {PLAIN EXPERTS, "flex --moe-flex-dispatcher-backend deepep --moe-router-dtype fp32"},
    {PLAIN EXPERTS "--cluster gb200-nvl72", "--moe-flex-dispatcher-backend hybridep"},
    {PLAIN EXPERTS "--ep-comm allgather", "--moe-token-dispatcher-type allgather"},
    {PLAIN EXPERTS "--cluster p5",
     "--moe-token-dispatcher-type alltoall --moe-grouped-gemm --moe-permute-fusion"},
    {PLAIN EXPERTS "--cluster dgx-v100", "alltoall --expert-model-parallel-size 8"},
    {PLAIN DENSE "--stack megatron-legacy --attention unfused", "--transformer-impl local"},
    {DENSE "--tp 2 --pp 1 --cp 8 --cp-comm alltoall+ring",
     "a2a+p2p --hierarchical-context-parallel-sizes 4 2"},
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
    for (size_t i = 0; i < G_N_ELEMENTS(setting_cases); i++) {
        g_autofree char *unknown = shell_output(BARE "%s >line && grep -oE -e '--[a-z][a-z0-9-]*' "
                                                     "line | { grep -vxFf '%s' || test $? = 1; }",
                                                setting_cases[i][0], known);
        expect_text(unknown, "");
    }
}

Test(megatron, a_configs_numbers_are_carried_over)
{
    scratch_write(
        "config.json",
        "{\"model_type\": \"mixtral\", \"num_hidden_layers\": 2, \"rope_theta\": 1e6, "
        "\"rms_norm_eps\": 1e-6, \"router_aux_loss_coef\": 0.02, \"hidden_act\": \"gelu\"}");
    g_autofree char *line = shell_output(BARE PLAIN "--model config.json");
    expect_contains(line, "--rotary-base 1000000 --norm-epsilon 1e-06");
    expect_contains(line, "--moe-aux-loss-coeff 0.02");
    expect_contains(line, "--quick-geglu");
    g_autoptr(Outcome) preset = shell(BARE PLAIN DENSE);
    expect_lacks(preset->out, "--rotary-base");
    expect_contains(preset->err, "--rotary-base, --norm-epsilon");
}

static void expect_read_back(const char *hardware, const char *job)
{
    g_autoptr(json_object) sweep = shell_json(
        "stepsim sweep %s %s --global-batch 32 --seq 4096 --micro-batch 1 --top 1 --format json",
        hardware, job);
    scratch_write("line", json_text(sweep, "/results/0/megatron_arguments"));
    g_autoptr(json_object) run =
        shell_json("stepsim run --launch - %s --format json <line", hardware);
    expect_near_at(job, json_number(run, "/step_us"), json_number(sweep, "/results/0/step_us"),
                   1e-3);
    expect_text_at(job, json_object_to_json_string(json_at(run, "/not_modelled")), "[ ]");
    expect_lacks(json_notes(run), "not known");
}

#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

Test(megatron, what_it_writes_reads_back_to_the_same_step)
{
    static const char *const models[] = {"llama3-8b",
                                         "gpt3-175b",
                                         "qwen2.5-7b",
                                         "mixtral-8x7b --ep 4",
                                         "qwen3-30b-a3b --ep 2",
                                         "deepseek-v3 --ep 4",
                                         "deepseek-v3.2 --ep 4",
                                         "glm-4.5-air --ep 4",
                                         "gpt-oss-20b --ep 4 --etp 1",
                                         "qwen3-next-80b-a3b --ep 4",
                                         "nemotron3-super-120b-a12b --ep 4"};
    static const char *const clusters[] = {"dgx-h100", "p5", "gb200-nvl72"};
    static const char *const layouts[] = {
        "--tp 1 --cp 1 --pp 1 --zero 0", "--tp 2 --cp 1 --pp 1 --zero 3",
        "--tp 1 --cp 2 --pp 1 --zero 2", "--tp 2 --cp 1 --pp 4 --vpp 2 --zero 1",
        "--tp 1 --cp 2 --pp 2 --vpp 1 --zero 1"};
    static const char *const recipes[] = {"--precision fp8",
                                          "--precision fp16",
                                          "--gradients 16-bit",
                                          "--cuda-graphs partial",
                                          "--cuda-graphs full",
                                          "--recompute full --recompute-layers 2",
                                          "--recompute selective --recompute-modules layernorm",
                                          "--cp-comm allgather",
                                          "--ep-comm allgather",
                                          "--fused-experts",
                                          "--offload expert-activations"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(models); i++) {
        g_autofree char *hardware = g_strdup_printf(
            "--gpus 16 --set memory_gib=100000 --cluster %s", PICK(random, clusters));
        const char *layout = PICK(random, layouts);
        g_autofree char *job =
            g_strdup_printf("--model %s %s %s", models[i / 2], layout, PICK(random, recipes));
        expect_read_back(hardware, job);
    }
    static const char *const others[][2] = {
        {"dgx-v100", DENSE "--tp 2 --pp 2 --zero 1"},
        {"dgx-a100", DENSE "--tp 2 --pp 4 --zero 1 --stack megatron-legacy --attention unfused"},
        {"dgx-a100",
         DENSE PLAIN "--zero 1 --shard-group 8 --optimizer adam-bf16 --offload optimizer"},
        {"dgx-h100",
         DENSE "--tp 2 --pp 1 --cp 8 --cp-comm alltoall+ring --zero 1 --optimizer muon"},
        {"gb200-nvl72",
         EXPERTS PLAIN "--zero 1 --precision nvfp4 --fp8-param-gather --mtp-layers 1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autofree char *hardware =
            g_strdup_printf("--gpus 16 --set memory_gib=1000 --cluster %s", others[i][0]);
        expect_read_back(hardware, others[i][1]);
    }
}

Test(megatron, each_setting_is_stated)
{
    for (size_t i = 0; i < G_N_ELEMENTS(setting_cases); i++) {
        g_autofree char *line = shell_output(BARE "%s", setting_cases[i][0]);
        expect_contains(line, setting_cases[i][1]);
    }
}

Test(megatron, a_setting_that_it_lacks_is_refused)
{
    static const char *const cases[][2] = {
        {PLAIN "--lora-rank 8", "no LoRA"},
        {PLAIN "--loss-chunks 8", "no chunked loss"},
        {PLAIN "--in-place-loss", "in-place loss"},
        {PLAIN "--optimizer adam-8bit", "8-bit Adam"},
        {PLAIN "--optimizer pure-bf16", "master copy"},
        {PLAIN "--optimizer muon --zero 3", "Muon with FSDP"},
        {PLAIN "--offload weights", "does not offload weights"},
        {PLAIN "--offload activations", "expected --offload-layers"},
        {PLAIN "--offload activations --offload-layers 2 --recompute full", "excludes recompute"},
        {"--pp 2 --offload activations --offload-layers 2", "excludes several stages"},
        {PLAIN "--zero 3 --accumulate unsharded", "keeps gradients sharded"},
        {PLAIN "--zero 1 --grad-reduce 16-bit", "as wide as it keeps them"},
        {PLAIN "--stack megatron-legacy", "fused attention only in"},
        {PLAIN "--fp8-attention", "attention in fp8"},
        {PLAIN "--cluster dgx-v100 --precision bf16", "cannot run bf16"},
        {"--tp 2 --cp 8 --cp-comm alltoall", "the key heads"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(1, cases[i][1], BARE DENSE "%s", cases[i][0]);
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
