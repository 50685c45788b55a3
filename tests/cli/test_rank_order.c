#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

#define MODEL "--model llama3-8b --global-batch 16 --seq 1024 --tp 2 --pp 2"
#define DP_OUTERMOST " --rank-order tp-cp-pp-dp"

static void expect_said(const char *phrase, const char *command)
{
    g_autofree char *said = shell_output("%s 2>&1", command);
    expect_at(said, strstr(said, phrase) != NULL);
}

/* Two stages of DP 8 on two nodes: either DP's all-reduce or the pipeline's sends use the NICs. */
Test(rank_order_flag, decides_what_leaves_a_node)
{
    const char *keys = "model_parallel_NPU_group: 1 pp: 2 vpp: 1 ga: 1 all_gpus: 16 pp_comm: ";
    g_autofree char *sending_keys = g_strconcat(keys, "1000000000", NULL);
    g_autofree char *silent_keys = g_strconcat(keys, "0", NULL);
    g_autofree char *sends =
        workload_text(sending_keys, "", "l -1 1 NONE 0 1 NONE 0 1 NONE 0 0\n", 1, "");
    g_autofree char *reduces =
        workload_text(silent_keys, "", "l -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 1000000000 0\n", 1, "");
    expect(step_ns_of(sends, "rank-order=tp-pp-dp") < step_ns_of(sends, "") / 3);
    expect(step_ns_of(reduces, "rank-order=tp-pp-dp") > step_ns_of(reduces, "") * 5 / 4);
}

/* On one node the order only renumbers: stage 1 of the first pipeline has ranks 4 and 5, or 2
 * and 3. */
Test(rank_order_flag, slow_ranks_are_numbered_by_it)
{
    const char *run = "stepsim run " MODEL " --gpus 8 --format json";
    g_autoptr(json_object) usual = shell_json("%s --slow-gpu 0=1.5,4=2", run);
    g_autoptr(json_object) same = shell_json("%s --slow-gpu 0=1.5,2=2" DP_OUTERMOST, run);
    g_autoptr(json_object) other = shell_json("%s --slow-gpu 0=1.5,4=2" DP_OUTERMOST, run);
    expect_text(json_text(same, "/step_us"), json_text(usual, "/step_us"));
    expect(!g_str_equal(json_text(other, "/step_us"), json_text(usual, "/step_us")));
    expect_equal(json_number(same, "/stragglers/1/stage"), 1);
    expect_equal(json_number(other, "/stragglers/1/stage"), 0);
}

Test(rank_order_flag, is_reported_refused_or_called_idle)
{
    expect_said("DP 4, ranks in the order tp-cp-pp-dp",
                "stepsim run " MODEL " --gpus 16 --rank-order tp-pp-dp");
    expect_said("\"--rank-order\"", "stepsim run " MODEL " --gpus 16 --format json" DP_OUTERMOST);
    expect_said("--rank-order has no effect", "stepsim run " MODEL " --gpus 4" DP_OUTERMOST);
    expect_said("give `run` --rank-order tp-cp-pp-dp",
                "stepsim gen " MODEL " --gpus 16 -o w.txt" DP_OUTERMOST);
    expect_said("other stages lie between its ranks",
                "stepsim run " MODEL " --model mixtral-8x7b --ep 4 --gpus 32" DP_OUTERMOST);
    expect_refusal(2, "--rank-order: cannot use 'tp-xp'", "stepsim run w.txt --rank-order tp-xp");
    expect_refusal(2, "--rank-order names dp twice",
                   "stepsim sweep " MODEL " --gpus 16 --rank-order tp-dp,dp-dp");
}

Test(rank_order_flag, megatron_s_mapping_is_written_and_read)
{
    const char *sweep = "stepsim sweep " MODEL " --gpus 16 --emit megatron";
    g_autofree char *arguments = shell_output("%s --cp 1" DP_OUTERMOST, sweep);
    expect(strstr(arguments, " --use-tp-pp-dp-mapping") != NULL);
    g_autofree char *script =
        g_strconcat("torchrun pretrain_gpt.py ", strstr(arguments, "--"), NULL);
    scratch_write("job.sh", script);
    g_autoptr(json_object) run = shell_json("stepsim run --launch job.sh --gpus 16 --format json");
    expect_text(json_text(run, "/settings/rank_order"), "tp-cp-pp-dp");
    expect_equal(json_length(run, "/not_modelled"), 0);
    expect_refusal(1, "expert TP x EP to equal TP x CP", "%s --cp 2" DP_OUTERMOST, sweep);
    expect_refusal(1, "Megatron has only the rank orders", "%s --rank-order dp-tp", sweep);
    expect_refusal(1, "torchtitan's mesh has its ranks",
                   "stepsim sweep " MODEL
                   " --gpus 16 --cp 1 --zero 3 --emit torchtitan" DP_OUTERMOST);
}
