#include "support/expect.h"
#include "support/program.h"

#define JOB "--model llama3-8b --gpus 16 --global-batch 32 --seq 2048"

static void expect_same_lists(json_object *actual, json_object *expected)
{
    static const char *const lists[] = {"/results",    "/front",    "/scenarios",
                                        "/candidates", "/feasible", "/jobs"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        expect_text(json_object_to_json_string(json_at(actual, "%s", lists[i])),
                    json_object_to_json_string(json_at(expected, "%s", lists[i])));
}

Test(search, pruning_changes_no_result_under_the_controls)
{
    static const char *const jobs[] = {
        JOB " --cluster p5 --set nic_gbps=25 --stack torch-compile --tp 1,2 --pp 1,2",
        JOB " --stack transformers --lora-rank 8 --accumulate unsharded --overlap none",
        ("--model qwen3-30b-a3b --gpus 16 --global-batch 32 --seq 4096 --tp 1,2 --ep 8 --pp 1,2 "
         "--vpp 1,2 --micro-batch 1,2")};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(json_object) pruned =
            shell_json("stepsim sweep %s --cp 1 --format json", jobs[i]);
        g_autoptr(json_object) all =
            shell_json("stepsim sweep %s --cp 1 --exhaustive --format json", jobs[i]);
        expect_same_lists(pruned, all);
    }
}

Test(search, pruning_changes_no_result)
{
    static const char *const choices[][3] = {
        {"--model llama3-8b", "--model qwen3-30b-a3b --ep 4,8", "--model llama2-7b --zero 1,3"},
        {"--gpus 16 --global-batch 32", "--gpus 24 --global-batch 24",
         "--gpus 8,16 --global-batch 8,16 --cp 1"},
        {"--cluster dgx-h200", "--cluster dgx-a100 --stack megatron-legacy",
         "--cluster p5 --set nic_gbps=25"},
        {"--seq 1024", "--seq 1024 --overlap all",
         "--seq 768 --overlap none --schedule gpipe,1f1b"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 6; round++) {
        g_autoptr(GString) job = g_string_new("--micro-batch 1,2 --tp 1,2,4 --format json");
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(job, " %s", choices[i][g_rand_int_range(random, 0, 3)]);
        g_autoptr(json_object) pruned = shell_json("stepsim sweep %s", job->str);
        g_autoptr(json_object) all = shell_json("stepsim sweep %s --exhaustive", job->str);
        expect_same_lists(pruned, all);
        expect_equal(json_length(all, "/results"), 10);
        expect_equal(json_number(all, "/simulated"), json_number(all, "/feasible"));
        expect(json_number(pruned, "/simulated") < json_number(all, "/simulated"));
    }
}

Test(search, pruning_and_threads_change_no_result_on_a_network)
{
    static const char *const jobs[] = {
        "--model llama3-8b --set oversubscription=8 --set routing=ecmp --placement random",
        "--model qwen3-30b-a3b --ep 8,16 --set oversubscription=12 --neighbours 1",
        "--model llama3-8b --set sites=2 --set site_gbps=200 --set site_latency_us=5000"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autofree char *sweep = g_strconcat(
            "stepsim sweep --gpus 32 --global-batch 32 --seq 1024 --micro-batch 1 --cp 1,2 "
            "--tp 2,4 --pp 1,2,4 --vpp 1,2 --zero 1,3 --set nodes_per_leaf=2 --format json ",
            jobs[i], NULL);
        g_autoptr(json_object) pruned = shell_json("%s --jobs 4", sweep);
        g_autoptr(json_object) all = shell_json("%s --exhaustive --jobs 1", sweep);
        expect_same_lists(pruned, all);
        expect(json_number(pruned, "/simulated") < json_number(all, "/simulated"));
    }
}

Test(search, pruning_changes_no_result_of_a_hybrid)
{
    static const char *const jobs[] = {"--model nemotron3-nano-30b-a3b --ep 4,8 --mtp-layers 1",
                                       "--model qwen3.5-27b --image-tokens 512 --overlap all",
                                       "--model gpt-oss-20b --ep 2,8 --cp 1,2"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autofree char *sweep =
            g_strconcat("stepsim sweep --gpus 16 --global-batch 16 --seq 1024 --micro-batch 1 "
                        "--tp 1,2 --zero 1 --format json ",
                        jobs[i], NULL);
        g_autoptr(json_object) pruned = shell_json("%s", sweep);
        g_autoptr(json_object) all = shell_json("%s --exhaustive", sweep);
        expect_same_lists(pruned, all);
        expect_equal(json_length(all, "/results"), 10);
        expect(json_number(pruned, "/simulated") < json_number(all, "/simulated"));
    }
}

Test(search, pruning_changes_no_result_on_narrow_networks)
{
    static const char *const choices[][3] = {
        {"--model llama3-8b", "--model llama3-8b --lora-rank 8 --stack torch-compile",
         "--model mixtral-8x7b --ep 2,4 --etp 1"},
        {"--set sites=2 --set site_gbps=50", "--set nodes_per_leaf=2 --set oversubscription=16",
         "--set nodes_per_leaf=2 --set nodes_per_pod=4 --set pod_oversubscription=32"},
        {"--set routing=adaptive", "--set routing=ecmp --placement random", "--set rails=0"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 6; round++) {
        g_autoptr(GString) job =
            g_string_new("--gpus 64 --global-batch 64 --seq 1024 --micro-batch 1 --tp 2,4 --cp 1 "
                         "--pp 1,2,4 --vpp 1,2 --zero 1,3 --top 5 --format json");
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(job, " %s", choices[i][g_rand_int_range(random, 0, 3)]);
        g_string_append_printf(job, " --network-seed %d", round);
        g_autoptr(json_object) pruned = shell_json("stepsim sweep %s", job->str);
        g_autoptr(json_object) all = shell_json("stepsim sweep %s --exhaustive", job->str);
        expect_same_lists(pruned, all);
        expect(json_number(pruned, "/simulated") < json_number(all, "/simulated"));
    }
}

static void expect_flags_reproduce(const char *job, const char *lists)
{
    g_autoptr(json_object) sweep = shell_json("stepsim sweep %s %s --format json", job, lists);
    expect(json_length(sweep, "/results") > 1);
    for (size_t i = 0; i < json_length(sweep, "/results"); i++) {
        g_autoptr(GString) flags = g_string_new(NULL);
        for (size_t j = 0; j < json_length(sweep, "/results/%zu/flags", i); j++)
            g_string_append_printf(flags, " '%s'",
                                   json_text(sweep, "/results/%zu/flags/%zu", i, j));
        g_autoptr(json_object) run = shell_json("stepsim run %s %s --format json", job, flags->str);
        expect_text(json_text(run, "/step_us"), json_text(sweep, "/results/%zu/step_us", i));
        if (json_object_object_get(run, "fits"))
            expect_text(json_text(run, "/peak_memory_bytes"),
                        json_text(sweep, "/results/%zu/peak_memory_bytes", i));
    }
}

Test(search, flags_make_run_give_the_same_step)
{
    expect_flags_reproduce(JOB, "--pp 4 --vpp 1 --top 8");
    expect_flags_reproduce(JOB " --model nemotron3-nano-30b-a3b --mtp-layers 1",
                           "--pp 4 --tp 1 --cp 1 --top 5");
    expect_flags_reproduce("--model mixtral-8x7b --global-batch 32 --seq 1024",
                           "--gpus 32,64 --set nic_gbps=100,400 --tp 2 --top 5");
    expect_flags_reproduce("", "$ROOT/workloads/example.txt $ROOT/workloads/moe.txt --overlap none "
                               "--overlap dp,wg --schedule gpipe,interleaved");
}

#define TWO_BY_TWO "--model llama3-8b --gpus 32 --global-batch 32 --seq 4096"
#define TWO_SITES " --set sites=2 --set site_gbps=8"
#define TWO_STAGES                                                                                 \
    " --tp 8 --cp 1 --pp 2 --vpp 1 --layer-split even --micro-batch 1 --zero 1 --recompute none "  \
    "--sequence-parallel"

/*
 * Two stages of two replicas, on two sites that 1 GB/s joins. With PP outermost a site holds a
 * stage, and 32 x 4,096 x 4,096 x 2 bytes of activations, 1.07 GB, cross each way. With DP
 * outermost it holds a replica, and half of all gradients and weights cross: 8 billion x (4 + 2) /
 * 2 bytes, 24 GB. LoRA has under 0.1 GB of those.
 */
Test(search, the_rank_order_keeps_the_larger_traffic_in_a_site)
{
    const char *sweep = "stepsim sweep " TWO_BY_TWO TWO_SITES TWO_STAGES " --format json";
    g_autoptr(json_object) whole = shell_json("%s", sweep);
    expect_equal(json_length(whole, "/results"), 2);
    expect_text(json_text(whole, "/results/0/rank_order"), "tp-cp-dp-pp");
    expect(json_number(whole, "/results/0/step_us") < 6e6);
    expect(json_number(whole, "/results/1/step_us") > 24e6);
    g_autoptr(json_object) tuning = shell_json("%s --lora-rank 8", sweep);
    expect_text(json_text(tuning, "/results/0/rank_order"), "tp-cp-pp-dp");
    expect(json_number(tuning, "/results/1/step_us") > 1.07e6);
    expect_flags_reproduce(TWO_BY_TWO TWO_SITES, TWO_STAGES);
}

Test(search, the_rank_order_is_searched_only_where_it_is_open_and_may_matter)
{
    static const char *const jobs[] = {"", TWO_SITES " --rank-order tp-pp-dp",
                                       TWO_SITES " --gpus 16"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(json_object) sweep =
            shell_json("stepsim sweep --model llama3-8b --global-batch 32 --seq 4096" TWO_STAGES
                       " %s %s --format json",
                       jobs[i], i < 2 ? "--gpus 32" : "");
        expect_equal(json_number(sweep, "/candidates"), 1);
    }
}

Test(search, the_rank_order_shows_in_tables_shards_and_a_launch_s_changes)
{
    g_autofree char *shown = shell_output(
        "stepsim sweep " TWO_BY_TWO TWO_SITES TWO_STAGES " --lora-rank 8 --save s.ini && "
        "for i in 0 1; do stepsim sweep s.ini --shard $i/2 --format json >$i.json; done && "
        "stepsim sweep --merge 0.json 1.json --format csv");
    expect_contains(shown, " --rank-order tp-cp-pp-dp");
    expect_contains(shown, "; order tp-cp-pp-dp\n");
    expect_contains(shown, ",rank_order\n");
    expect_contains(shown, ",tp-cp-pp-dp\n");
    g_autoptr(json_object) launched = shell_json(
        "stepsim sweep " TWO_BY_TWO TWO_STAGES " --rank-order tp-pp-dp --emit megatron >args && "
        "stepsim sweep --launch args --gpus 32" TWO_SITES TWO_STAGES " --format json");
    expect_text(json_text(launched, "/baseline/rank_order"), "tp-cp-pp-dp");
    expect_text(json_text(launched, "/changes"), "--rank-order tp-cp-dp-pp");
    expect_text(json_text(launched, "/launch_removes"), "--use-tp-pp-dp-mapping");
}

Test(search, lists_limit_the_axes_and_drops_are_counted)
{
    /* 3 divides no 16; TP 1 with ZeRO 0 needs 135 GiB. */
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep " JOB " --tp 1,3,4 --pp 1 --cp 1 --micro-batch 1,64 --zero 0 "
                   "--recompute none --sequence-parallel --format json");
    expect_equal(json_number(sweep, "/candidates"), 6);
    expect_equal(json_number(sweep, "/dropped_for_gpus"), 2);
    expect_equal(json_number(sweep, "/dropped_for_batch"), 2);
    expect_equal(json_number(sweep, "/dropped_for_memory"), 1);
    expect_equal(json_length(sweep, "/results"), 1);
    expect_equal(json_number(sweep, "/results/0/tp"), 4);
}

Test(search, a_heavy_head_gets_a_shorter_last_stage)
{
    /* The head has the FLOPs of 2.3 layers. */
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep " JOB " --pp 4 --vpp 1 --tp 1 --format json");
    expect_text(json_text(sweep, "/results/0/layer_split"), "8,9,9,6");
}

Test(search, threads_and_shards_change_no_result)
{
    g_autoptr(json_object) one =
        shell_json("stepsim sweep " JOB
                   " --set nic_gbps=100,400 --jobs 1 --format json --save s.ini | tee one");
    g_free(shell_output("stepsim sweep s.ini --jobs 5 --format json | cmp - one"));
    g_autoptr(json_object) merged = shell_json(
        "seq 0 2 | HOME=$PWD parallel --will-cite 'stepsim sweep s.ini --shard {}/3 --format json "
        ">{}.json' && stepsim sweep --merge 2.json 0.json 1.json --format json");
    expect_same_lists(merged, one);
    expect_refusal(1, "2 shards are missing: 0/3, 2/3", "stepsim sweep --merge 1.json");
    expect_refusal(1, "shard 1/3 is repeated", "stepsim sweep --merge 0.json 1.json 1.json 2.json");
    expect_refusal(1, "x.json: the shard does not match 0.json",
                   "stepsim sweep s.ini --seq 1024 --shard 2/3 --format json >x.json; stepsim "
                   "sweep --merge 0.json 1.json x.json");
    expect_refusal(1, "cut.json:", "head -c 900 0.json >cut.json; stepsim sweep --merge cut.json");
    expect_refusal(1, "was stopped",
                   "sed 's/\"partial\": false/\"partial\": true/' 0.json >p.json; stepsim sweep "
                   "--merge p.json");
}

Test(search, when_nothing_fits_it_says_what_would)
{
    /* 16 bytes for each of 70.6 billion weights are 1,051 GiB, and so more than 13 GPUs hold. */
    g_autoptr(json_object) sweep = shell_json(
        "stepsim sweep --model llama3-70b --gpus 8 --global-batch 16 --seq 1024 --format json");
    expect_equal(json_length(sweep, "/results"), 0);
    expect_equal(json_number(sweep, "/fewest_gpus"), 16);
    expect_contains(json_text(sweep, "/closest_flags"), "--recompute full");
    expect_refusal(
        1, "nothing fits",
        "stepsim sweep --model llama3-70b --gpus 8 --global-batch 16 --seq 1024 --emit megatron");
}

Test(search, an_interrupt_gives_a_partial_result)
{
    /* The pipe holds the sweep back until it is listening for signals. */
    g_autoptr(Outcome) outcome =
        shell("mkfifo m; stepsim sweep --model ./m --gpus 4096 --global-batch 65536 --seq 2048 "
              "--exhaustive --format json & "
              "stepsim show gpt3-175b >m; sleep 1; kill -TERM $!; wait $!");
    expect_equal(outcome->status, 143);
    expect_contains(outcome->out, "\"partial\": true");
}

Test(search, a_wrong_call_is_refused)
{
    expect_refusal(2, "use --model", "stepsim sweep $ROOT/workloads/example.txt --tp 2,4");
    expect_refusal(2, "use --model", "stepsim sweep $ROOT/workloads/example.txt --zero 3");
    expect_refusal(2, "needs --gpus", "stepsim sweep --model llama3-8b --global-batch 8 --seq 8");
    expect_refusal(2, "looks like one number", "stepsim sweep " JOB " --gpus 4,096");
    expect_refusal(2, "expected I/N", "stepsim sweep " JOB " --shard 3/3");
    expect_refusal(1, "need several stages", "stepsim sweep " JOB " --pp 1 --vpp 2");
    expect_refusal(1, "does not divide the heads", "stepsim sweep " JOB " --tp 3");
    expect_refusal(1, "s.ini:2: tp: 'x'",
                   "printf 'model = llama3-8b\\ntp = 2, x\\n' >s.ini; stepsim sweep s.ini");
    expect_refusal(1, "did you mean 'global-batch'",
                   "echo 'global-bach = 4' >s.ini; stepsim sweep s.ini");
}

Test(search, shipped_sweeps_run)
{
    g_free(shell_output("for f in $ROOT/configs/sweeps/*.ini; do stepsim sweep $(basename $f .ini) "
                        "--tp 4 --pp 8 --cp 1 --micro-batch 1 | grep ^Best || exit; done"));
}

Test(search, a_job_that_cannot_run_is_not_taken_for_one_that_does_not_fit)
{
    expect_refusal(1, "no rank 16; expected 0 to 15", "stepsim sweep " JOB " --slow-gpu 16=2");
    expect_refusal(1, "would never finish",
                   "stepsim sweep " JOB " --pp 1 --cp 1 --tokens 1T --gpu-mtbf 1m --checkpoint 1h");
}

Test(search, megatrons_switches_may_not_contradict_a_list)
{
    expect_refusal(2, "--precision bf16 contradicts",
                   "stepsim sweep " JOB " --fp16 --precision fp16,bf16");
    expect_refusal(2, "--zero 0 contradicts",
                   "stepsim sweep " JOB " --use-distributed-optimizer --zero 0");
    g_free(shell_output("stepsim sweep " JOB " --pp 1 --cp 1 --bf16 --precision bf16,fp8 "
                        "--use-distributed-optimizer --zero 1,3"));
}

Test(search, the_winner_gets_the_notes_of_run)
{
    g_autofree char *notes = shell_output(
        "stepsim sweep " JOB " --pp 2 --cp 1 --comm torch --expert-imbalance 2 2>&1 >/dev/null");
    expect_contains(notes, "sendrecv on the pp group; the fitted model stands in");
    expect_contains(notes, "--expert-imbalance has no effect");
}

Test(search, settings_hold_what_was_fixed_listed_and_searched)
{
    g_autoptr(json_object) sweep = shell_json(
        "stepsim sweep " JOB " --pp 1,2 --cp 1 --set nic_gbps=100,200 --tokens 1T --gpu-mtbf 1h "
        "--checkpoint 1s --format json");
    json_object *settings = json_at(sweep, "/settings");
    expect_text(json_text(settings, "/cluster"), "dgx-h100");
    expect_equal(json_number(settings, "/gpus"), 16);
    expect_equal(json_number(settings, "/gpu_mtbf_s"), 3600);
    expect_equal(json_number(settings, "/pp/1"), 2);
    expect_text(json_text(settings, "/set/1"), "nic_gbps=200");
    expect_contains(json_object_to_json_string(settings), "\"zero\": null");
}

Test(search, the_table_tells_schedules_apart_on_one_stage)
{
    g_autofree char *table = shell_output(
        "stepsim sweep " JOB " --pp 1 --cp 1 --schedule zero-bubble | grep -v -e --schedule");
    expect_contains(table, "zero-bubble");
}

#define SMALL JOB " --pp 1,2 --cp 1 --micro-batch 1"

Test(search, megatrons_switches_fix_their_axes)
{
    g_autoptr(json_object) switched =
        shell_json("stepsim sweep " SMALL
                   " --recompute-activations --use-distributed-optimizer --format json");
    g_autoptr(json_object) plain =
        shell_json("stepsim sweep " SMALL " --recompute selective --zero 1 --format json");
    expect_same_lists(switched, plain);
    expect_flags_reproduce(JOB " --no-sequence-parallel --num-layers-per-virtual-pipeline-stage 4",
                           "--pp 1,2 --cp 1 --tp 2 --zero 1 --recompute none --micro-batch 1");
}

Test(search, a_table_ranks_workload_files)
{
    for (int slowness = 1; slowness <= 2; slowness++) {
        g_autofree char *text =
            g_strdup_printf("HYBRID_TRANSFORMER model_parallel_NPU_group: 2 pp: 1 all_gpus: 16\n1\n"
                            "layer -1 %d000000 NONE 0 0 NONE 0 0 NONE 0 0\n",
                            slowness);
        scratch_write(slowness == 1 ? "quick.txt" : "slow.txt", text);
    }
    g_autofree char *table = shell_output("stepsim sweep slow.txt quick.txt | tr -s ' '");
    expect_contains(table, "1 1.000 ms none 16 2 1 1 8 1f1b quick.txt\n"
                           "2 2.000 ms none 16 2 1 1 8 1f1b slow.txt\n");
}

Test(search, cost_needs_a_price_for_every_cluster_or_for_none)
{
    const char *sweep = "stepsim sweep " SMALL " --tokens 1T --rank-by cost";
    g_autofree char *unpriced = shell_output("%s 2>&1", sweep);
    expect_contains(unpriced, "ranked by GPU hours");
    scratch_write("dear.ini", "base = dgx-h100\nname = dear\ngpu_hour_price = 9\n");
    scratch_write("cheap.ini", "base = dgx-a100\nname = cheap\ngpu_hour_price = 1\n");
    expect_refusal(2, "p5 has no price", "%s --cluster dear.ini,p5", sweep);
    g_autoptr(json_object) priced =
        shell_json("%s --cluster dear.ini,cheap.ini --format json", sweep);
    expect_text(json_text(priced, "/results/0/variation"), "--cluster cheap.ini");
}

Test(search, a_merge_takes_only_whole_shards_of_one_sweep)
{
    g_free(shell_output("for i in 0 1; do stepsim sweep " SMALL
                        " --shard $i/2 --format json >$i.json || exit; done"));
    g_autoptr(json_object) three =
        shell_json("stepsim sweep --merge 0.json 1.json --top 3 --format json");
    g_autoptr(json_object) direct = shell_json("stepsim sweep " SMALL " --top 3 --format json");
    expect_same_lists(three, direct);
    expect_refusal(2, "kept only their top 10", "stepsim sweep --merge 0.json 1.json --top 11");
    expect_refusal(2, "takes the job from its files", "stepsim sweep --merge 0.json 1.json --tp 2");
    expect_refusal(2, "nothing to merge", "stepsim sweep --merge");
    expect_refusal(1, "which is one of 2",
                   "stepsim sweep " SMALL " --shard 1/3 --format json >x 2>/dev/null; "
                   "stepsim sweep --merge 0.json x");
    static const char *const spoilers[][2] = {
        {"echo step_us", "x:1: this is no shard"},
        {"stepsim run $ROOT/workloads/dense.txt --format json", "candidates is missing or wrong"},
        {"sed 's/\"format_version\": 1/\"format_version\": 2/' 0.json", "from a newer stepsim"},
        {"sed 's/\"--tp\",/4,/' 0.json", "results is missing or wrong"}};
    for (size_t i = 0; i < G_N_ELEMENTS(spoilers); i++)
        expect_refusal(1, spoilers[i][1], "%s >x; stepsim sweep --merge x 1.json", spoilers[i][0]);
}

#define LLAMA_70B "--model llama3-70b --global-batch 8 --seq 4096 --lora-rank 16 "

Test(search, fine_tuning_finds_a_layout)
{
    static const char *const jobs[] = {
        LLAMA_70B "--gpus 8", LLAMA_70B "--gpus 8 --stack transformers",
        LLAMA_70B "--gpus 1 --base-weights nf4",
        LLAMA_70B "--gpus 1 --base-weights nf4 --stack transformers"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        expect_flags_reproduce(jobs[i], "--top 3");
    /* The frozen weights are 131 GiB. */
    g_autoptr(json_object) sweep = shell_json("stepsim sweep " LLAMA_70B "--gpus 1 --format json");
    expect_equal(json_number(sweep, "/fewest_gpus"), 2);
}

Test(search, megatrons_fp32_logits_count)
{
    /* 65,536 tokens x 151,936 words x 6 bytes are 56 GiB. */
    g_autoptr(json_object) sweep = shell_json(
        "stepsim sweep --model qwen3-30b-a3b --gpus 32 --global-batch 512 --seq 4096 --tp 1 --cp 1 "
        "--pp 1 --ep 1 --micro-batch 16 --recompute full --zero 3 --format json");
    expect_equal(json_length(sweep, "/results"), 0);
}

Test(search, each_control_is_chosen_where_it_pays)
{
    static const char *const cases[][3] = {
        {JOB " --pp 1 --cp 1 --tp 1 --zero 3 --set nic_gbps=25 --micro-batch 1", "shard_group",
         "8"},
        {JOB " --pp 1 --cp 1 --tp 4", "overlap", "dp,wg,tp"},
        {"--model qwen3-30b-a3b --gpus 32 --global-batch 256 --seq 4096 --pp 1 --cp 1 --tp 1 --ep "
         "16",
         "overlap", "dp,wg,ep"},
        {"--model llama3-8b --gpus 8 --global-batch 8 --seq 65536 --stack transformers",
         "loss_chunks", "16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) sweep = shell_json("stepsim sweep %s --format json", cases[i][0]);
        expect_text(json_text(sweep, "/results/0/%s", cases[i][1]), cases[i][2]);
    }
}

#define ONE_LAYOUT "--tp 1 --cp 1 --pp 1 --zero 3 --micro-batch 1 "
#define LONG_JOB "--model llama3-8b --gpus 8 --global-batch 8 --seq 16384 "

Test(search, no_more_is_recomputed_than_must_be)
{
    expect_flags_reproduce(LONG_JOB, ONE_LAYOUT);
    g_autoptr(json_object) sweep = shell_json("stepsim sweep " LONG_JOB ONE_LAYOUT "--format json");
    double layers = json_number(sweep, "/results/0/recompute_layers");
    g_autoptr(json_object) fewer = shell_json(
        "stepsim run " LONG_JOB ONE_LAYOUT "--recompute full --recompute-layers %.0f --format json",
        layers - 1);
    expect_text(json_text(fewer, "/fits"), "false");
    expect_text(json_text(sweep, "/results/1/recompute_modules"), "layernorm,mlp");
}

Test(search, only_what_the_stack_has_is_searched)
{
    static const char *const cases[][2] = {
        {"megatron-core", "loss-chunks"},
        {"megatron-legacy", "loss-chunks|recompute-modules|overlap"},
        {"transformers", "recompute-modules|recompute-layers|overlap|(tp|cp|pp) [2-9]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *csv = shell_output(
            "stepsim sweep " LONG_JOB "--stack %s --top 1000 --format csv", cases[i][0]);
        g_autofree char *pattern = g_strdup_printf("--(%s)", cases[i][1]);
        expect_contains(csv, "--recompute full");
        expect_at(cases[i][0], !g_regex_match_simple(pattern, csv, 0, 0));
    }
}

Test(search, the_controls_take_lists_and_are_saved)
{
    g_autoptr(json_object) sweep = shell_json(
        "stepsim sweep " JOB " " ONE_LAYOUT
        "--recompute selective --offload none --offload optimizer,activations --shard-group 4,8 "
        "--recompute-modules mlp,layernorm --recompute-modules core_attn --loss-chunks 1,2 "
        "--optimizer adam,adam-8bit --save s.ini --format json | tee one");
    expect_equal(json_length(sweep, "/scenarios"), 32);
    expect_equal(json_number(sweep, "/candidates"), 32);
    g_free(shell_output("stepsim sweep s.ini --format json | cmp - one"));
}
