/* On public logs and traces, against the figures that come with them. */
#include "support/expect.h"
#include "support/program.h"

#define COMPARE "cd $SHARED/corpus && stepsim compare --format json "

Test(compare_corpus, the_samples_are_read_or_refused_with_the_reason, .init = require_shared)
{
    static const char *const read[][2] = {
        {"aicb/A100_example_log.csv.gz", "aicb"},
        {"kineto/b200_8gpu", "kineto"},
        {"nccl/debug_coll_torchtitan.log", "nccl-debug"},
        {"nccl/debug_tuning_2.29.7.log", "nccl-debug"},
        {"nccl/debug_tuning_old.log", "nccl-debug"},
        {"nccl/inspector_doc_examples.jsonl", "nccl-inspector"},
        {"rccl/ncclx_comm_dump.constructed.json", "ncclx-dump"},
        {"rdmatop", "rdmatop"},
        {"simai/EndToEnd_a.csv", "simai"},
        {"simai/EndToEnd_b.csv", "simai"},
        {"simai/EndToEnd_c.csv", "simai"},
        {"simai/EndToEnd_analytical.constructed.csv", "simai"},
    };
    static const char *const refused[][2] = {
        {"aicb/plan_all_reduce_11col.csv.gz", "a plan"},
        {"aicb/plan_gpt13b_tp8.csv", "a plan"},
        {"index.csv", "no table of times"},
        {"kineto/hta_expected.csv", "Holistic Trace Analysis"},
        {"kineto/tracelens_llama70b_fsdp_summary.csv", "TraceLens"},
        {"sysfs/procfs", "watch --record"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(read); i++) {
        g_autoptr(json_object) document = shell_json(COMPARE "measured/%s", read[i][0]);
        expect_text(json_text(document, "/source"), read[i][1]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        expect_refusal(1, refused[i][1], COMPARE "measured/%s", refused[i][0]);
}

Test(compare_corpus, the_planted_delays_are_found, .init = require_shared)
{
    g_autoptr(json_object) rccl = shell_json(COMPARE "measured/rccl/latency_profiler*");
    g_autoptr(json_object) inspector = shell_json(COMPARE "measured/nccl/inspector_constructed");
    g_autoptr(json_object) dumps = shell_json(COMPARE "measured/flight_recorder");
    expect_equal(json_number(rccl, "/late/0/call"), 42);
    expect_equal(json_number(inspector, "/late/0/rank"), 3);
    expect_equal(json_number(dumps, "/late/0/rank"), 1);
    expect_equal(json_length(rccl, "/late") + json_length(inspector, "/late") +
                     json_length(dumps, "/late"),
                 3);
}

Test(compare_corpus, training_logs_give_their_step_times, .init = require_shared)
{
    g_autoptr(json_object) moe = shell_json(COMPARE "training-logs/megatron-core-2024*");
    expect_near(json_number(moe, "/step/measured_us"), 466.8e3, 50);
    expect_equal(json_number(moe, "/settings/model_keys/vocab"), 128256);
    g_autoptr(json_object) titan = shell_json(COMPARE "training-logs/torchtitan*");
    expect_near(json_number(titan, "/step/measured_us"), 729.6e3, 50);
}

Test(compare_corpus, a_log_is_predicted_as_its_row_is, .init = require_shared)
{
    g_autoptr(json_object) log =
        shell_json(COMPARE "training-logs/megatron-2021* --cluster dgx-v100 --set gpus_per_node=4 "
                           "--set fabric=omnipath --set nics_per_node=4 --set nic_gbps=100");
    g_autoptr(json_object) row = shell_json(
        "grep -E '^(id|bigscience-v100-001),' $SHARED/measured/runs.csv | (" COMPARE "-)");
    expect_near(json_number(log, "/step/measured_us"), 1378e3, 50);
    /* The log's model has biases and a position table, and the row has no such columns. */
    expect_near(json_number(log, "/step/predicted_us"),
                1e6 * json_number(row, "/runs/0/predicted_s"), 1378e3 * 5e-4);
}

/* The first all-to-all lasts from 10 us on rank 7 to 7,635 us on rank 1. */
Test(compare_corpus, traces_are_joined_call_by_call, .init = require_shared)
{
    g_autoptr(json_object) eight = shell_json(COMPARE "measured/kineto/dlrm_v100_8gpu");
    expect_equal(json_number(eight, "/late/0/rank"), 7);
    expect_near(json_number(eight, "/late/0/wait_us"), 7625, 0);
    double minima_us = 0;
    for (size_t i = 0; i < json_length(eight, "/collectives"); i++)
        minima_us += json_number(eight, "/collectives/%zu/measured_us", i) *
                     json_number(eight, "/collectives/%zu/count", i);
    expect_near(minima_us, 217, 0);
}

Test(compare_corpus, one_rank_never_waits_for_itself, .init = require_shared)
{
    g_autoptr(json_object) one =
        shell_json(COMPARE "measured/kineto/a100_16gpu --include-last-step");
    expect_equal(json_length(one, "/late"), 0);
    expect_near(json_number(one, "/traces/0/exposed_comm_us"), 160733, 1);
}
