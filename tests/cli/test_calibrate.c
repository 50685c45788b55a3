#include "support/expect.h"
#include "support/program.h"

/* Logs of a machine whose constants are known, since `coll` prints what nccl-tests would. */
static void make_logs(const char *flags, const char *shapes)
{
    g_free(shell_output("mkdir logs; for c in all_reduce all_gather; do for n in %s; do "
                        "stepsim coll $c -b 1K -e 8G -f 4 --nodes $n %s "
                        ">logs/${c}_${n}n_$((8 * n))r.log; done; done",
                        shapes, flags));
}

Test(calibrate, finds_planted_constants_despite_a_spike)
{
    make_logs("--set nic_efficiency=0.6 --set launch_us=25", "1 4");
    g_free(
        shell_output("awk '$1 == 16777216 { $6 *= 50; $7 /= 50; $8 /= 50 } 1' "
                     "logs/all_gather_4n_32r.log >spiked && mv spiked logs/all_gather_4n_32r.log"));
    g_autoptr(json_object) fit = shell_json("stepsim calibrate logs -o ours.ini --format json");
    expect_near(json_number(fit, "/settings/cluster_keys/nic_efficiency"), 0.6, 0.02);
    expect_near(json_number(fit, "/settings/cluster_keys/launch_us"), 25, 2.5);
    expect(json_number(fit, "/errors/before/mean_error") > 0.2);
    g_autoptr(json_object) after =
        shell_json("stepsim compare logs --cluster ours.ini --format json");
    expect_near(json_number(after, "/summary/mean_error"),
                json_number(fit, "/errors/after/mean_error"), 1e-9);
    expect(json_number(after, "/summary/mean_error") < 0.04);
    expect_contains(json_object_to_json_string(json_at(after, "/notes")), "1 spike");
}

Test(calibrate, keeps_what_the_logs_cannot_decide)
{
    make_logs("--set nvlink_efficiency=0.5", "1");
    g_autofree char *report = shell_output("stepsim calibrate logs/* -o ours.ini");
    expect_contains(report, "Mean error before");
    g_autofree char *file = read_text("ours.ini");
    expect_contains(file, "\nnvlink_efficiency = ");
    expect_contains(file, "\n# nic_efficiency = ");
    expect_contains(file, "\n# p2p_channel_GBps = ");
}

#define SAMPLES "$ROOT/tests/fuzz/seeds/measured/"

Test(calibrate, a_fit_that_makes_the_error_worse_is_not_used)
{
    /* Two of three like runs are slow. Following them costs the third more than it gains them. */
    g_autoptr(json_object) job = shell_json("stepsim run --model llama3-8b --gpus 8 --seq 4096 "
                                            "--global-batch 16 --format json");
    double step_s = json_number(job, "/step_us") / 1e6;
    g_autoptr(json_object) fit = shell_json(
        "{ echo model,gpus,seq_len,global_batch,step_time_s; printf 'llama3-8b,8,4096,16,%%s\\n' "
        "%f %f %f; } | stepsim calibrate - -o o.ini --format json",
        step_s / 3, 2 * step_s, 2 * step_s);
    expect_contains(json_notes(fit), "the fit does not help");
    expect_near(json_number(fit, "/errors/after/mean_error"),
                json_number(fit, "/errors/before/mean_error"), 0);
    g_autoptr(json_object) again =
        shell_json("stepsim run --model llama3-8b --gpus 8 --seq 4096 --global-batch 16 "
                   "--cluster o.ini --format json");
    expect_near(json_number(again, "/step_us"), 1e6 * step_s, 1e-3);
}

Test(calibrate, a_trace_of_one_rank_does_not_spoil_the_cluster)
{
    require_shared();
    g_autoptr(json_object) fit =
        shell_json("stepsim calibrate $SHARED/corpus/measured/kineto/a100_16gpu --cluster dgx-a100 "
                   "-o o.ini --format json");
    expect(json_number(fit, "/errors/after/mean_error") <=
           json_number(fit, "/errors/before/mean_error"));
}

Test(calibrate, says_whether_the_fit_could_be_checked)
{
    g_autoptr(Outcome) one = shell("stepsim calibrate " SAMPLES "megatron.log -o o.ini");
    expect_contains(one->err, "1 run is too few to check the fit");
    expect_contains(one->out, "Not checked");
    make_logs("--set nvlink_efficiency=0.5", "1");
    g_autoptr(json_object) many = shell_json("stepsim calibrate logs -o o.ini --format json");
    expect_lacks(json_notes(many), "too few");
    expect(json_number(many, "/errors/left_out/mean_error") > 0);
    expect(json_number(many, "/errors/left_out/mean_error") < 0.05);
}

Test(calibrate, job_flags_beside_a_benchmark_get_a_note)
{
    g_autoptr(Outcome) outcome =
        shell("stepsim calibrate " SAMPLES "nccl-tests.log --tp 4 -o o.ini");
    expect_contains(outcome->err, "--tp has no effect");
}

Test(calibrate, a_slow_machine_is_called_unhealthy)
{
    make_logs("--set nic_gbps=100", "4");
    g_autoptr(Outcome) outcome = shell("stepsim compare logs/all_gather*");
    expect_contains(outcome->err, "looks unhealthy");
}

Test(calibrate, max_error_makes_compare_a_check)
{
    make_logs("--set launch_us=500", "1");
    g_autoptr(Outcome) over = shell("stepsim compare logs --max-error 5%%");
    expect_equal(over->status, 3);
    expect_contains(over->out, "Mean error");
    g_free(shell_output("stepsim compare logs --set launch_us=500 --max-error 0.001"));
}

Test(calibrate, bad_input_is_refused_and_writes_nothing)
{
    make_logs("", "1");
    expect_refusal(2, "expected -o FILE", "stepsim calibrate logs");
    expect_refusal(1, "notes.txt:1: no table of times",
                   "echo hello >notes.txt; stepsim calibrate notes.txt -o o.ini");
    expect_refusal(1, "has 8 ranks a node, but gb200-nvl72 has 4",
                   "stepsim calibrate logs --cluster gb200-nvl72 -o o.ini");
    expect_refusal(2, "did you mean 'all_gather'?", "stepsim compare logs --collective all_gater");
    expect(!g_file_test("o.ini", G_FILE_TEST_EXISTS));
}

Test(calibrate, real_logs_are_predicted_well_and_better_after_it)
{
    require_shared();
    g_autoptr(json_object) fit =
        shell_json("stepsim calibrate $SHARED/corpus/nccl-tests/sophia-a100 --cluster dgx-a100 -o "
                   "o.ini --format json");
    expect(json_number(fit, "/errors/before/mean_error_from_1MiB") < 0.15);
    expect(json_number(fit, "/errors/after/mean_error_from_1MiB") < 0.08);
}
