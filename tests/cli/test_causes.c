/* What-ifs, conditions and the whole run, as a user asks for them. */

#include "support/expect.h"
#include "support/program.h"

#define MODEL                                                                                      \
    "--model mixtral-8x7b --gpus 64 --tp 2 --pp 2 --vpp 2 --ep 8 --global-batch 128 --seq 4096"

static void check_what_ifs(const char *job, size_t count)
{
    g_autoptr(json_object) run = shell_json("stepsim run %s --what-if --format json", job);
    expect_equal(json_length(run, "/what_if"), count);
    for (size_t i = 0; i < count; i++) {
        double step_us = json_number(run, "/what_if/%zu/step_us", i);
        expect_near(json_number(run, "/what_if_us/%s", json_text(run, "/what_if/%zu/key", i)),
                    step_us, 0);
        expect(i == 0 || json_number(run, "/what_if/%zu/step_us", i - 1) <= step_us);
        g_autoptr(json_object) changed = shell_json("stepsim run %s %s %s --format json", job,
                                                    json_text(run, "/what_if/%zu/flags/0", i),
                                                    json_text(run, "/what_if/%zu/flags/1", i));
        expect_near(json_number(changed, "/step_us"), step_us, 0);
    }
    expect(json_number(run, "/what_if/0/gain_us") > 0);
}

Test(causes, each_what_if_equals_the_run_that_it_stands_for)
{
    /* Five kinds of traffic, two links, and the overlaps that are off. */
    check_what_ifs(MODEL " --expert-imbalance 1.2", 5 + 2 + 2 + 1);
    check_what_ifs("$ROOT/workloads/example.txt --cluster p5 --overlap none --free tp", 5 + 2 + 5);
    check_what_ifs("$ROOT/workloads/moe.txt --comm torch --overlap all", 5 + 2);
    check_what_ifs("$ROOT/workloads/dense.txt --busbw 50 --overlap all", 5);
}

Test(causes, a_what_if_tells_what_the_slow_ranks_cost)
{
    g_autoptr(json_object) healthy = shell_json("stepsim run " MODEL " --format json");
    g_autoptr(json_object) slow = shell_json(
        "stepsim run " MODEL " --slow-gpu 40=1.5 --slow-nic 3=4 --what-if --format json");
    expect_near(json_number(slow, "/what_if_us/no_slow_ranks"), json_number(healthy, "/step_us"),
                0);
    expect(json_number(slow, "/step_us") > json_number(healthy, "/step_us"));
    expect_equal(json_number(slow, "/stragglers/1/stage"), 1);
}

Test(causes, free_traffic_is_never_exposed)
{
    g_autoptr(json_object) run =
        shell_json("stepsim run $ROOT/workloads/example.txt --free tp,cp,ep,dp,pp --format json");
    expect_near(json_number(run, "/breakdown_us/compute") +
                    json_number(run, "/breakdown_us/bubble"),
                json_number(run, "/step_us"), 1e-6);
}

Test(causes, the_table_shows_what_was_asked_for)
{
    g_autofree char *table = shell_output(
        "stepsim run " MODEL " --what-if --slow-gpu 3=1.25 --tokens 1T --gpu-hour-price 2 "
        "--gpu-mtbf 50000h --checkpoint 1m --restart 10m");
    static const char *const parts[] = {
        "rank 3 (stage 0) GPU x1.25", "Critical path", "--set nic_gbps=800",
        "1,000,000,000,000 tokens in 1,907,349 steps", "a failure every 32.6 days"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        expect_contains(table, parts[i]);
}

Test(causes, wrong_conditions_are_refused)
{
    expect_refusal(2, "expected RANK=FACTOR", "stepsim run " MODEL " --slow-gpu 3");
    expect_refusal(2, "a factor from 1 to", "stepsim run " MODEL " --slow-nic 3=0.5");
    expect_refusal(2, "names rank 3 twice", "stepsim run " MODEL " --slow-gpu 3=2 --slow-gpu 3=4");
    expect_refusal(1, "no rank 64; expected 0 to 63", "stepsim run " MODEL " --slow-gpu 64=2");
    expect_refusal(2, "'50000' has no unit", "stepsim run " MODEL " --tokens 1T --gpu-mtbf 50000");
    expect_refusal(2, "expected --tokens too", "stepsim run " MODEL " --gpu-hour-price 2");
    expect_refusal(2, "expected --checkpoint too",
                   "stepsim run " MODEL " --tokens 1T --gpu-mtbf 9h");
    expect_refusal(2, "expected --gpu-mtbf too", "stepsim run " MODEL " --tokens 1T --restart 1m");
    expect_refusal(1, "would never finish",
                   "stepsim run " MODEL " --tokens 1T --gpu-mtbf 1m --checkpoint 1h");
    expect_refusal(2, "expected --global-batch and --seq",
                   "stepsim run $ROOT/workloads/dense.txt --tokens 1T");
}

Test(causes, days_and_cost_follow_from_the_step)
{
    static const char *const jobs[] = {MODEL,
                                       "$ROOT/workloads/dense.txt --global-batch 128 --seq 4096"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(json_object) run =
            shell_json("stepsim run %s --tokens 300B --gpu-hour-price 2.5 --format json", jobs[i]);
        double hours = 300e9 / (128 * 4096) * json_number(run, "/step_us") / 3600e6;
        expect_near(json_number(run, "/training/days") / (hours / 24), 1, 1e-9);
        expect_near(json_number(run, "/training/cost") /
                        (hours * json_number(run, "/settings/gpus") * 2.5),
                    1, 1e-9);
        expect_near(json_number(run, "/training/goodput"), 1, 0);
    }
}

#define SWEEP                                                                                      \
    "stepsim sweep --model llama3-8b --gpus 16,256 --global-batch 256 --seq 2048 --tokens 1T "     \
    "--pp 1,2 --cp 1 --top 3"

Test(causes, a_sweep_ranks_by_days_or_by_cost)
{
    g_autoptr(json_object) days = shell_json(SWEEP " --rank-by days --format json");
    g_autoptr(json_object) cost =
        shell_json(SWEEP " --rank-by cost --gpu-hour-price 2 --format json");
    g_autoptr(json_object) all =
        shell_json(SWEEP " --rank-by cost --gpu-hour-price 2 --exhaustive --format json");
    expect_equal(json_number(days, "/results/0/gpus"), 256);
    expect_equal(json_number(cost, "/results/0/gpus"), 16);
    expect(json_object_equal(json_at(cost, "/results"), json_at(all, "/results")));
    g_autoptr(json_object) merged =
        shell_json("for i in 0 1; do " SWEEP
                   " --rank-by cost --gpu-hour-price 2 --shard $i/2 --format json > $i.json; done; "
                   "stepsim sweep --merge 0.json 1.json --format json");
    expect(json_object_equal(json_at(cost, "/results"), json_at(merged, "/results")));
    g_autoptr(json_object) saved =
        shell_json(SWEEP " --rank-by cost --set gpu_hour_price=2 --save s.ini > /dev/null; stepsim "
                         "sweep s.ini --format json");
    expect(json_object_equal(json_at(cost, "/results"), json_at(saved, "/results")));
    expect_refusal(2, "expected --tokens too", "stepsim sweep gpt3-on-a100 --rank-by days");
}

Test(causes, a_sweep_takes_the_new_schedules_and_conditions_when_asked)
{
    const char *job = "--model mixtral-8x7b --gpus 32 --global-batch 128 --seq 2048 --overlap all "
                      "--slow-gpu 1=1.1 --slow-gpu 30=1.2";
    const char *axes =
        "--schedule zero-bubble,dualpipe-v,interleaved --tp 1,2 --cp 1 --micro-batch 1,2 --zero 1";
    g_autoptr(json_object) quick = shell_json("stepsim sweep %s %s --format json", job, axes);
    g_autoptr(json_object) all =
        shell_json("stepsim sweep %s %s --exhaustive --format json", job, axes);
    expect(json_object_equal(json_at(quick, "/results"), json_at(all, "/results")));
    g_autoptr(GString) flags = g_string_new(NULL);
    for (size_t i = 0; i < json_length(quick, "/results/0/flags"); i++)
        g_string_append_printf(flags, " %s", json_text(quick, "/results/0/flags/%zu", i));
    g_autoptr(json_object) run = shell_json("stepsim run %s %s --format json", job, flags->str);
    expect_near(json_number(run, "/step_us"), json_number(quick, "/results/0/step_us"), 0);
}

static void expect_note(const char *flags, const char *note, bool is_wanted)
{
    g_autofree char *notes = shell_output("stepsim run %s 2>&1 >/dev/null", flags);
    expect_contains_at(flags, notes, note, is_wanted);
}

Test(causes, a_repeated_list_that_loses_items_gets_a_note)
{
    expect_note(MODEL " --free tp --free dp", "to have both, write --free tp,dp", true);
    expect_note(MODEL " --free tp --free tp,dp", "is repeated", false);
    expect_note(MODEL " --overlap all --overlap none", "is repeated", false);
}

Test(causes, a_batch_that_the_file_cannot_have_gets_a_note)
{
    scratch_write("w.txt", "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 pp: 1 all_gpus: 16\n1\n"
                           "layer -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n");
    expect_note("w.txt --tokens 1B --seq 8 --global-batch 12", "no multiple of the file's DP 8",
                true);
    expect_note("w.txt --tokens 1B --seq 8 --global-batch 16", "no multiple", false);
}

Test(causes, what_ifs_say_that_any_overlap_hides_the_ring)
{
    expect_note(MODEL " --cp 2 --overlap none --what-if", "hiding the ring", true);
    expect_note(MODEL " --cp 2 --what-if", "hiding the ring", false);
}
