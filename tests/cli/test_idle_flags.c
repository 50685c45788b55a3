/* A setting that does nothing is named, and one that does something is not. */
#include "support/expect.h"
#include "support/program.h"

#define BATCH "--global-batch 64 --seq 4096 "
#define DENSE "run --model llama3-8b --gpus 16 " BATCH
#define MOE "run --model mixtral-8x7b --gpus 32 " BATCH
#define FILE_JOB "run $ROOT/workloads/dense.txt "
#define SWEEP "sweep --model llama3-8b --gpus 16 --tp 2 --pp 1 --cp 1 " BATCH
#define COLL "coll all_gather --nodes 2 "

/* The figures of a command's JSON, without what only repeats its flags. */
static char *figures_of(const char *command, const char *flags, char **notes)
{
    g_autoptr(json_object) document = shell_json("stepsim %s %s --format json", command, flags);
    *notes = g_strdup(json_text(document, "/notes"));
    json_object_object_del(document, "notes");
    json_object_object_del(document, "stragglers");
    json_object_object_del(document, "network");
    json_object_object_del(document, "settings");
    return g_strdup(json_object_to_json_string(document));
}

/* Each case is a command, more flags, and the note that they get; NULL where they have an effect.
 */
static void expect_notes(const char *const cases[][3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *usual_notes = NULL;
        g_autofree char *notes = NULL;
        g_autofree char *usual = figures_of(cases[i][0], "", &usual_notes);
        g_autofree char *figures = figures_of(cases[i][0], cases[i][1], &notes);
        expect_at(cases[i][1], g_str_equal(usual, figures) == (cases[i][2] != NULL));
        expect_lacks(usual_notes, "no effect");
        if (cases[i][2])
            expect_contains(notes, cases[i][2]);
        else
            expect_lacks(notes, "no effect");
    }
}

Test(idle_flags, of_a_job)
{
    g_free(shell_output("sed '1s/$/ mode: 1/' $ROOT/workloads/dense.txt >forward.txt"));
    static const char *const cases[][3] = {
        {DENSE, "--etp 2 --ep-comm deepep", "--etp and --ep-comm have no effect on a job without"},
        {MOE "--ep 8", "--ep-comm allgather"},
        {DENSE, "--lora-targets qkv", "--lora-targets has no effect without --lora-rank"},
        {DENSE, "--recompute-layers 4", "unless --recompute is full"},
        {DENSE, "--recompute-modules mlp", "unless --recompute is selective"},
        {DENSE "--recompute selective --recompute-modules mlp", "--recompute-modules mlp,moe",
         "moe has no effect on a job without experts"},
        {DENSE, "--offload-layers 4", "unless activations are offloaded"},
        {DENSE, "--set host_link_GBps=10", "without --offload"},
        {DENSE "--offload optimizer", "--set host_link_GBps=10"},
        {DENSE "--zero 0", "--shard-group 8", "under --zero 0"},
        {DENSE, "--accumulate unsharded", "below --zero 2"},
        {DENSE, "--fp8-param-gather", "without fp8"},
        {DENSE "--precision fp8", "--fp8-param-gather"},
        {DENSE, "--fused-experts", "on a job without experts"},
        {MOE "--ep 8 --tp 2 --precision fp8", "--ep-comm alltoall"},
        {MOE, "--expert-imbalance 2", "has no effect without expert parallelism"},
        {DENSE, "--cp-comm alltoall", "--cp-comm has no effect without context parallelism"},
        {DENSE "--cp 2", "--cp-comm alltoall"},
        {DENSE, "--sequence-parallel", "has no effect without tensor parallelism"},
        {DENSE, "--overlap dp,wg,pp", "--overlap pp has no effect on a single stage"},
        {MOE "--ep 8 --pp 2", "--overlap dp,wg,ep", "--overlap ep has no effect without several"},
        {DENSE, "--freeze-vision", "--freeze-vision has no effect without --image-tokens"},
        {MOE "--model qwen3-vl-30b-a3b --image-tokens 256", "--freeze-vision"},
        {DENSE, "--free cp", "--free cp has no effect"},
        {DENSE, "--vpp 2", "--vpp has no effect on a single stage"},
        {DENSE "--gpus 8", "--slow-nic 1=2", "--slow-nic has no effect on a single node"},
        {DENSE "--comm torch", "--algo Ring", "--algo has no effect unless --comm is fitted or"},
        {FILE_JOB, "--repair", "--repair has no effect on a file that has none"},
        {"run forward.txt", "--vpp 2", "--vpp has no effect on a forward pass"},
        {"run forward.txt", "--schedule dualpipe-v", "--schedule dualpipe-v has no effect on a"},
    };
    expect_notes(cases, G_N_ELEMENTS(cases));
}

Test(idle_flags, of_a_cluster)
{
    g_free(shell_output(
        "stepsim show p5 >p5.ini; stepsim show dgx-h100 >ours.ini; "
        "sed -E 's/^(pod_oversubscription|inter_node_bw) = [0-9]+/\\1 = 4/' ours.ini >edited.ini"));
    static const char *const cases[][3] = {
        {DENSE, "--set oversubscription=4", "where one leaf holds all"},
        {DENSE, "--set nodes_per_leaf=1", "without an oversubscription"},
        {DENSE, "--set pod_oversubscription=4", "without nodes_per_pod"},
        {DENSE, "--set pod_oversubscription=4 --set nodes_per_pod=2", "where one pod holds all"},
        {DENSE, "--set site_gbps=400", "site_gbps has no effect without several sites"},
        {DENSE, "--set oversubscription=4 --set nodes_per_leaf=2", "where one leaf holds all"},
        {DENSE, "--set oversubscription=4 --set nodes_per_leaf=1"},
        {DENSE "--busbw 100", "--set nic_latency_us=50", "unless --comm is fitted or nccl"},
        {DENSE, "--placement random", "has no effect on a full fat tree with adaptive routing"},
        {DENSE, "--neighbours 2", "has no effect on a full fat tree with adaptive routing"},
        {DENSE, "--network-seed 2", "has no effect without --placement random or routing = ecmp"},
        {DENSE, "--set cpu=amd", "cpu has no effect unless --comm is nccl"},
        {DENSE, "--set nic_latency_us=50"},
        {DENSE "--comm nccl", "--set nic_latency_us=50"},
        {DENSE "--cluster ours.ini", "--cluster edited.ini", "pod_oversubscription has no effect"},
        {DENSE "--cluster ours.ini", "--cluster edited.ini", "inter_node_bw has no effect"},
        {DENSE "--cluster p5.ini", "--set inter_node_bw=50", "unless --comm is torch"},
        {DENSE "--busbw 100", "--set nic_gbps=100", "nic_gbps has no effect under --busbw"},
        {DENSE "--comm nccl", "--set nic_efficiency=0.5", "unless --comm is fitted"},
        {DENSE "--comm nccl --pp 2", "--set net_p2p_efficiency=0.5"},
        {DENSE "--cluster gb200-nvl72", "--set nic_gbps=100", "where NVLink joins all the GPUs"},
        {DENSE, "--set fp8_tflops=100", "fp8_tflops has no effect without fp8"},
        {DENSE, "--set torch-eager.launch_us=900", "has no effect under --stack megatron-core"},
        {FILE_JOB, "--set bf16_tflops=100", "bf16_tflops has no effect on a workload file"},
        {DENSE "--set overlap_slowdown=0.3", "--set most_channels=8", "beside overlap_slowdown"},
    };
    expect_notes(cases, G_N_ELEMENTS(cases));
}

Test(idle_flags, of_the_other_commands)
{
    g_free(shell_output("stepsim " COLL "-b 1M -e 1G -f 4 >all_gather.log"));
    static const char *const cases[][3] = {
        {COLL, "-n 20 -m 2", "--iters and --agg_iters have no effect"},
        {COLL, "-o max", "--op has no effect on a collective that reduces nothing"},
        {COLL, "-f 2", "--stepfactor has no effect on a single size"},
        {"tuner --nodes 2", "--resolve", "--resolve has no effect under NCCL's own tuner"},
        {"compare all_gather.log --ranks 16", "--tp 2 --vocab 9", "--tp has no effect as no step"},
        {"calibrate all_gather.log --ranks 16 -o c.ini", "--model llama3-8b --zero 3",
         "--model and --zero have no effect as no step"},
        {"simai -w $ROOT/workloads/dense.txt -nv 300 -r x", "-g_type A100", "no effect with -nv"},
    };
    expect_notes(cases, G_N_ELEMENTS(cases));
    g_autofree char *notes = shell_output(
        "stepsim " SWEEP "--cp-comm alltoall --set inter_node_bw=5,50 --save s.ini >/dev/null; "
        "stepsim sweep s.ini 2>&1; stepsim " FILE_JOB "--what-if --format csv 2>&1");
    expect_contains(notes, "--cp-comm has no effect");
    expect_contains(notes, "inter_node_bw has no effect");
    expect_contains(notes, "--what-if has no effect on the CSV");
}
