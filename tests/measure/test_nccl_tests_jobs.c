/* Logs of nccl-tests that are not of one plain job. Their figures follow public reports. */
#include "support/expect.h"
#include "support/program.h"

#define COMPARE "stepsim compare --format json "
#define CASES "$ROOT/tests/measure/cases/"
#define FOUR_A_NODE " --set gpus_per_node=4 --set nics_per_node=4 --set nic_gbps=200"
/* The forced ring's log, without the command that says so. */
#define RING_TABLE "tail -n +2 " CASES "forced-ring.log"

Test(nccl_tests_jobs, a_forced_ring_is_priced_and_fitted_as_a_ring)
{
    g_autoptr(json_object) result = shell_json(COMPARE CASES "forced-ring.log" FOUR_A_NODE);
    expect_near(json_number(result, "/collectives/4/predicted_busbw_GBps"), 95.1, 0.12 * 95.1);
    expect_lacks(json_notes(result), "unhealthy");
    g_autoptr(json_object) fit =
        shell_json("stepsim calibrate -o o.ini --format json " CASES "forced-ring.log" FOUR_A_NODE);
    expect_near(json_number(fit, "/settings/cluster_keys/nic_efficiency"), 0.95, 0.05);
    g_autoptr(json_object) typed = shell_json(COMPARE CASES "forced-ring.log --algo Tree");
    expect_text(json_text(typed, "/collectives/0/predicted_algorithm"), "Tree");
    expect_contains(json_notes(typed), "ran with NCCL_ALGO=Ring, but is predicted by --algo");
}

Test(nccl_tests_jobs, a_forced_choice_is_found_however_it_was_set)
{
    static const char *const forms[][2] = {
        {"export NCCL_ALGO=\"ring\"", "NCCL_ALGO=Ring"},
        {"srun --export=ALL,NCCL_ALGO=Ring,Tree,NCCL_PROTO=^LL all_reduce_perf",
         "NCCL_ALGO=Tree,Ring NCCL_PROTO=^LL"},
        {"mpirun -np 8 \\\n -x NCCL_PROTO=LL128 \\\n ./all_reduce_perf", "NCCL_PROTO=LL128"},
        {"mpiexec -genv NCCL_ALGO Tree ./all_reduce_perf", "NCCL_ALGO=Tree"},
        {"a:1:1 [0] NCCL INFO NCCL_PROTO set by environment to simple", "NCCL_PROTO=Simple"},
        {"NCCL_ALGO='tree;allreduce:ring' ./all_reduce_perf", "NCCL_ALGO=Ring"},
        {"a:1:1 [0] NCCL INFO NCCL_NVLS_ENABLE set by environment to 0.",
         "NCCL_ALGO=^NVLS,NVLSTree"},
        {"    AllReduce |  1  2  1  |  0  1  0  0  0  0  0", "NCCL_ALGO=Ring"},
        {"#export NCCL_ALGO=Tree", NULL},
        {"export NCCL_ALGO=Tree\nunset NCCL_ALGO", NULL},
        {"mpirun -x NCCL_ALGO=Tre all_reduce_perf\nmpirun all_reduce_perf", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        scratch_write("top", forms[i][0]);
        g_autoptr(json_object) result =
            shell_json("{ cat top; echo; " RING_TABLE "; } | " COMPARE "-");
        const char *forced = json_object_get_string(
            json_object_object_get(json_at(result, "/collectives/0"), "forced"));
        expect_text(forced ? forced : "none", forms[i][1] ? forms[i][1] : "none");
        expect_lacks(json_notes(result), "cannot read");
    }
}

Test(nccl_tests_jobs, what_cannot_be_followed_is_named)
{
    g_autoptr(json_object) result =
        shell_json("{ echo 'NCCL_P2P_DISABLE=1 NCCL_ALGO=CollNetChain NCCL_PROTO=$P'; " RING_TABLE
                   "; } | stepsim calibrate - -o o.ini --format json");
    expect_contains(json_notes(result), "NCCL_P2P_DISABLE, which is not simulated");
    expect_contains(json_notes(result), "NCCL_PROTO to a value that stepsim cannot read");
    expect_contains(json_notes(result), "no fit follows it");
    expect_lacks(json_object_to_json_string(json_at(result, "/constants")), "true");
}

Test(nccl_tests_jobs, tables_of_two_algorithms_stay_apart)
{
    g_autoptr(json_object) result = shell_json(COMPARE CASES "ring-and-tree.log --ranks 40");
    expect_near(json_number(result, "/collectives/3/busbw_GBps"), 187.03, 0.01);
    expect_near(json_number(result, "/collectives/7/busbw_GBps"), 149.20, 0.01);
    g_autoptr(json_object) unnamed =
        shell_json("grep -v mpirun " CASES "ring-and-tree.log | " COMPARE "- --ranks 40");
    expect_contains(json_notes(unnamed), "differ by 25%");
    g_autofree char *forced = shell_output("{ cat " CASES "forced-ring.log; " RING_TABLE "; } | "
                                           "stepsim compare - --format csv | cut -d, -f10 | uniq");
    expect_text(forced, "forced\nNCCL_ALGO=Ring\n\n");
}

static void expect_shape(json_object *result, int ranks, int nodes)
{
    expect_text(json_text(result, "/collectives/0/collective"), "all_reduce");
    expect_equal(json_number(result, "/collectives/0/ranks"), ranks);
    expect_equal(json_number(result, "/collectives/0/nodes"), nodes);
}

Test(nccl_tests_jobs, split_groups_have_the_shape_of_one)
{
    g_autoptr(json_object) listed = shell_json(COMPARE CASES "split-groups.log");
    expect_shape(listed, 2, 2);
    static const char *const splits[] = {"SPLIT=\"AND 0x7\"", "SPLIT=%8", "SPLIT_MASK=7"};
    for (size_t i = 0; i < G_N_ELEMENTS(splits); i++) {
        g_autoptr(json_object) unlisted =
            shell_json("{ echo 'NCCL_TESTS_%s all_reduce_perf'; grep -v Rank " CASES
                       "split-groups.log; } | " COMPARE "- --ranks 16",
                       splits[i]);
        expect_shape(unlisted, 2, 2);
    }
}

Test(nccl_tests_jobs, a_copy_on_each_host_is_a_repeat)
{
    g_autoptr(json_object) result = shell_json(COMPARE CASES "copies.log --cluster hgx-h20");
    expect_shape(result, 8, 1);
    expect_equal(json_number(result, "/collectives/0/count"), 2);
    /* One copy ends before the other's last row. */
    g_autoptr(json_object) staggered =
        shell_json("sed '/8060.1/i # Out of bounds values : 0 OK' " CASES "copies.log | " COMPARE
                   "- --nodes 2");
    expect_shape(staggered, 8, 1);
    expect_equal(json_number(staggered, "/collectives/3/count"), 2);
}

Test(nccl_tests_jobs, a_hosts_name_is_no_count)
{
    static const char *const names[] = {"host-node2", "n2", "node-04", "nodes2-3", "gpu-n4.site"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(json_object) result = shell_json(
            "cp " CASES "host-node2.log %s.log; " COMPARE "%s.log --ranks 8", names[i], names[i]);
        expect_shape(result, 8, 1);
    }
    g_autoptr(json_object) counted =
        shell_json("cp " CASES "host-node2.log n2_r8.log; " COMPARE "n2_r8.log");
    expect_shape(counted, 8, 2);
}

Test(nccl_tests_jobs, ranks_that_contradict_the_log_get_a_note)
{
    for (int ranks = 4; ranks <= 16; ranks *= 4) {
        g_autoptr(json_object) result =
            shell_json(COMPARE CASES "forced-ring.log --ranks %d", ranks);
        expect_shape(result, 8, 2);
        expect_contains(json_notes(result), "--ranks has no effect");
    }
}

Test(nccl_tests_jobs, cputime_is_not_the_collectives_time)
{
    scratch_write("all_reduce_4r.log",
                  "# size count type redop root cputime algbw busbw #wrong cputime algbw busbw\n"
                  "1024 256 float sum -1 4.10 0.05 0.08 0 4.00 0.05 0.08 0\n"
                  "1000000 250000 float sum -1 4.20 10.00 15.00 0 4.10 10.00 15.00 0\n");
    g_autoptr(json_object) result = shell_json(COMPARE "all_reduce_4r.log");
    expect_equal(json_length(result, "/collectives"), 1);
    expect_near(json_number(result, "/collectives/0/measured_us"), 100, 1e-6);
    expect_contains(json_notes(result), "1 row skipped: cputime");
}

#define JSON_SAMPLE "$ROOT/tests/fuzz/seeds/measured/nccl-tests.json"

Test(nccl_tests_jobs, json_is_read_and_its_environment_never_shown)
{
    g_autoptr(json_object) result = shell_json(COMPARE JSON_SAMPLE " --out out");
    expect_shape(result, 2, 2);
    expect_text(json_text(result, "/source"), "nccl-tests");
    expect_text(json_text(result, "/collectives/0/forced"), "NCCL_ALGO=Ring");
    expect_near(json_number(result, "/collectives/0/measured_us"), 100, 1e-6);
    expect_near(json_number(result, "/collectives/1/measured_us"), 500, 1e-6);
    expect_near(json_number(result, "/collectives/2/measured_us"), 4000, 1e-6);
    expect_contains(json_notes(result), "1 result without a usable time");
    g_autoptr(Outcome) shown =
        shell("cat out/*; sed 's/TOKEN=/\"/' " JSON_SAMPLE " | " COMPARE "-");
    expect_contains(shown->err, "the JSON is damaged");
    expect_lacks(shown->out, "s3cret");
    expect_lacks(shown->err, "s3cret");
    g_autoptr(json_object) cut = shell_json("head -n -2 " JSON_SAMPLE " | " COMPARE "-");
    expect_contains(json_notes(cut), "is cut off");
}
