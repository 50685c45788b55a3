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
