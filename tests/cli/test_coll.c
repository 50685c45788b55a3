#include "support/expect.h"
#include "support/program.h"

#define coll_json(flags) shell_json("stepsim coll %s --format json", (flags))

Test(coll, gives_the_worked_example_of_torchs_estimator)
{
    g_autoptr(json_object) result =
        coll_json("all_gather -b 200M -e 200M --comm torch --cluster dgx-a100 --nodes 8 --gpus 64");
    double time_us = 6.6 + 56 + 7 * 2.7 + 1e6 * (200.0 / 1024) / (12.5 * 64 / 63);
    expect_near(json_number(result, "/rows/0/time_us"), time_us, 1e-6);
    expect_near(json_number(result, "/rows/0/busbw_GBps"), 209715.2 / time_us * 63 / 64, 1e-6);
    expect_text(json_text(result, "/rows/0/protocol"), "LL");
}

Test(coll, torchs_settings_follow_set)
{
    g_autoptr(json_object) result =
        coll_json("all_reduce -b 1G -e 1G --comm torch --gpus 2 --set intra_node_bw=100");
    expect_near(json_number(result, "/rows/0/time_us"), 6.6 + 2 * 0.6 + 1e6 / 50, 1e-6);
}

Test(coll, takes_a_command_line_of_nccl_tests)
{
    g_autofree char *table =
        shell_output("stepsim coll ./build/all_reduce_perf -b 8 -e 8G -f 2 -g 1 -n 10000 -w 5 "
                     "--check 0 --cluster p5 --nodes 2");
    expect_contains(table, "on 16 ranks in 2 nodes of p5");
    expect_contains(table, "8589934592  2147483648  float    sum    -1");
    expect_contains(table, "# Avg bus bandwidth    : ");
    g_autofree char *lines =
        shell_output("stepsim coll reduce -b 8 -e 8G -f 2 --format csv | wc -l");
    expect_text(lines, "32\n");
}

Test(coll, has_the_defaults_and_steps_of_nccl_tests)
{
    g_autoptr(json_object) plain = coll_json("broadcast");
    expect_equal(json_length(plain, "/rows"), 1);
    expect_equal(json_number(plain, "/rows/0/size_bytes"), 32 << 20);
    expect_equal(json_number(plain, "/ranks"), 8);
    g_autoptr(json_object) added = coll_json("all_reduce -b 1M -e 4M -d half -o min,max -g 2 -t 2");
    expect_equal(json_length(added, "/rows"), 8);
    expect_equal(json_number(added, "/rows/2/count"), 3 << 19);
    expect_equal(json_number(added, "/ranks"), 4);
}

Test(coll, rounds_each_ranks_share_down_to_16_bytes)
{
    g_autoptr(json_object) result = coll_json("reduce_scatter -b 100 -e 1000 -f 10 --comm nccl");
    expect_equal(json_number(result, "/rows/0/size_bytes"), 0);
    expect_near(json_number(result, "/rows/0/algbw_GBps"), 0, 0);
    expect_equal(json_number(result, "/rows/1/size_bytes"), 8 * 112);
    expect_equal(json_number(result, "/rows/1/count"), 28);
}

Test(coll, a_rack_is_one_node_to_nccl)
{
    g_autoptr(json_object) result =
        coll_json("all_reduce --cluster gb200-nvl72 --nodes 18 --algo NVLS "
                  "--comm nccl");
    expect_equal(json_number(result, "/nvlink_domains"), 1);
    expect_text(json_text(result, "/rows/0/algorithm"), "NVLS");
}

Test(coll, the_aws_tuner_overrules_nccl_on_aws)
{
    g_autoptr(json_object) aws =
        coll_json("all_reduce -b 8 -e 8 --cluster p5 --nodes 4 --comm nccl");
    expect_text(json_text(aws, "/settings/tuner"), "aws");
    expect_text(json_text(aws, "/rows/0/protocol"), "LL128");
    g_autoptr(json_object) own =
        coll_json("all_reduce -b 8 -e 8 --cluster p5 --nodes 4 --tuner nccl");
    expect_text(json_text(own, "/rows/0/protocol"), "LL");
}

Test(coll, says_what_a_model_leaves_out)
{
    g_autoptr(json_object) lacking = coll_json("alltoall --comm nccl --nodes 2");
    expect_contains(json_text(lacking, "/notes"), "the fitted model stands in");
    g_autoptr(json_object) unused = coll_json("all_reduce --comm torch --algo Tree");
    expect_contains(json_text(unused, "/notes"), "--algo has no effect");
    g_autoptr(json_object) alone = coll_json("all_reduce -g 1");
    expect_contains(json_text(alone, "/notes"), "every time is 0");
}

Test(coll, a_filter_that_leaves_no_pair_fails_coll_and_is_a_note_in_run)
{
    expect_refusal(1, "can run all_gather on 8 ranks",
                   "stepsim coll all_gather --comm nccl --algo Tree");
    g_autoptr(Outcome) run =
        shell("stepsim run $ROOT/workloads/example.txt --comm nccl --algo Tree");
    expect_equal(run->status, 0);
    expect_contains(run->err, "it is priced without them");
}

Test(coll, refuses_what_it_cannot_run)
{
    static const struct {
        int status;
        const char *message;
        const char *flags;
    } cases[] = {
        {2, "did you mean 'all_reduce'?", "all_reduse_perf"},
        {2, "unknown collective 'none'", "none"},
        {2, "expected -b to be at most -e", "all_reduce -b 1G -e 8"},
        {2, "would never grow", "all_reduce -b 0 -f 2"},
        {2, "would never grow", "all_reduce -b 8 -i 0"},
        {2, "the limit is 100,000 rows", "all_reduce -b 8 -e 8G -i 1"},
        {2, "unknown type 'flaot'", "all_reduce -d flaot"},
        {2, "there is no rank 8", "broadcast -r 8"},
        {2, "--algo: unknown name 'Rnig'", "all_reduce --algo Rnig"},
        {2, "--proto: unknown name ''", "all_reduce --proto ^"},
        {2, "only the first entry", "all_reduce --algo 'Ring;Tree'"},
        {2, "cannot filter 'alltoall'", "all_reduce --algo alltoall:Ring"},
        {1, "cannot be shared evenly", "all_reduce --nodes 3 --gpus 8"},
        {1, "one process cannot drive 16 GPUs", "all_reduce -g 16"},
        {1, "has no network", "all_reduce --nodes 2 --set nic_gbps=0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(cases[i].status, cases[i].message, "stepsim coll %s", cases[i].flags);
}
