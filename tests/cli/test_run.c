#include <math.h>

#include "support/expect.h"
#include "support/program.h"

#define EXAMPLE "$ROOT/workloads/example.txt"
#define THREAD "$SHARED/corpus/workloads/thread_gpt175b_4layer.txt"

Test(run, the_table_answers_the_question)
{
    g_autoptr(Outcome) outcome = shell("stepsim run " EXAMPLE);
    expect_equal(outcome->status, 0);
    expect(g_str_has_prefix(outcome->out, "Step time "));
    expect_contains(outcome->out, "bubble");
    expect_contains(outcome->out, "Most exposed");
    expect_lacks(outcome->out, "\033");
    expect_text(outcome->err, "");
}

Test(run, json_has_the_promised_keys)
{
    g_autoptr(json_object) result =
        shell_json("stepsim run " EXAMPLE " --cluster p5 --format json");
    double sum_us = 0;
    json_object_object_foreach(json_at(result, "/breakdown_us"), key, value)
    {
        expect_contains(
            "compute exposed_tp exposed_cp exposed_ep exposed_dp exposed_pp exposed_host bubble",
            key);
        sum_us += json_object_get_double(value);
    }
    expect_near(sum_us, json_number(result, "/step_us"), 1e-6);
    expect_equal(json_length(result, "/stages"), json_number(result, "/settings/pp"));
    expect(json_number(result, "/stages/0/breakdown_us/compute") > 0);
    expect_equal(json_number(result, "/format_version"), 1);
    expect_equal(json_length(result, "/notes"), 0);
    expect_text(json_text(result, "/settings/cluster_keys/fabric"), "efa");
}

Test(run, csv_has_the_promised_columns)
{
    g_autofree char *csv = shell_output("stepsim run " EXAMPLE " --format csv");
    expect(g_str_has_prefix(
        csv, "stage,layer,name,count,fwd_compute_us,fwd_comm_us,fwd_exposed_us,fwd_collective,"
             "fwd_group,fwd_bytes,fwd_algbw_GBps,fwd_busbw_GBps,ig_compute_us,"));
    expect_contains(csv, ",pp_send,");
}

Test(run, out_holds_what_the_formats_print)
{
    g_free(shell_output("stepsim run " EXAMPLE " --out a/b &&"
                        "stepsim run " EXAMPLE " --format csv | cmp - a/b/layers.csv &&"
                        "stepsim run " EXAMPLE " --format json | cmp - a/b/summary.json"));
}

Test(run, nodes_and_gpus_set_the_ranks_a_node)
{
    g_autoptr(json_object) result =
        shell_json("stepsim run $ROOT/workloads/dense.txt --nodes 4 --gpus 16 --format json");
    expect_equal(json_number(result, "/settings/gpus_per_node"), 4);
    expect_refusal(1, "cannot be shared evenly", "stepsim run " EXAMPLE " --nodes 3 --gpus 64");
    expect_refusal(1, "has no network", "stepsim run " EXAMPLE " --set fabric=none");
}

Test(run, a_wrong_call_has_status_2)
{
    expect_refusal(2, "did you mean --cluster?", "stepsim run " EXAMPLE " --clustr p5");
    expect_refusal(2, "did you mean 'run'?", "stepsim rnu");
    expect_refusal(2, "did you mean '1f1b'?", "stepsim run " EXAMPLE " --schedule 1f1d");
    expect_refusal(2, "--gpus: '0' is out of range", "stepsim run " EXAMPLE " --gpus 0");
    expect_refusal(2, "neither a rate above 0", "stepsim run " EXAMPLE " --busbw 0");
    expect_refusal(2, "exclude each other", "stepsim run " EXAMPLE " --busbw 1 --comm fitted");
    expect_refusal(2, "unexpected argument 'b'", "stepsim run a b");
    expect_refusal(2, "Missing argument for --gpus", "stepsim run a --gpus");
    expect_refusal(2, "Usage:", "stepsim");
}

Test(run, help_has_flags_and_examples)
{
    g_autofree char *help = shell_output("stepsim run --help");
    expect_contains(help, "--overlap LIST");
    expect_contains(help, "Examples:\n  stepsim run ");
}

Test(run, ctrl_c_stops_cleanly)
{
    /* The pipe stays open and silent. Opening it returns once the reader, and so the loop, is up.
     */
    g_autoptr(Outcome) outcome =
        shell("mkfifo w; set -m; stepsim run w --out out & exec 3>w; kill -INT $!; wait $!");
    expect_equal(outcome->status, 130);
    expect_contains(outcome->err, "stepsim: interrupted");
    expect_text(outcome->out, "");
    expect(!g_file_test("out", G_FILE_TEST_EXISTS));
}

/* The figures of SimAI's issue on its time unit. */
Test(run, matches_the_published_four_layer_example)
{
    require_shared();
    g_autoptr(json_object) result =
        shell_json("stepsim run " THREAD " --busbw 200GiB/s --overlap none --format json");
    expect_near(json_number(result, "/step_us"), 166262, 166262 * 1e-4);
    expect_near(json_number(result, "/breakdown_us/compute"), 103770, 0.5);
    const char *command = "stepsim run " THREAD " --busbw %s --overlap none --format csv |"
                          "grep mlp_layer | cut -d, -f6 | uniq -c | tr -s ' '";
    /* Column 12 adds its 0.1 us to 2,812.5 and 3,019.9. */
    g_autofree char *binary = shell_output(command, "200GiB/s");
    expect_text(binary, " 4 2812.600\n");
    g_autofree char *decimal = shell_output(command, "200");
    expect_text(decimal, " 4 3019.999\n");
}

Test(run, every_whole_file_of_the_corpus_gives_a_result)
{
    static const char *const cut_short[][2] = {
        {"aicb_llama65b_count_wrong.txt", ":2: the file declares 839 rows but holds 33"},
        {"fork_truncated.txt", ":2: the file declares 1789 rows but holds 9"},
        {"fork_pipeline_send.txt", ":2: the file declares 20 rows but holds 14"},
    };
    g_autofree char *folder = shared_path("corpus/workloads");
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    unsigned results = 0;
    for (const char *name = NULL; (name = g_dir_read_name(files));) {
        const char *message = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(cut_short); i++)
            message = g_str_equal(name, cut_short[i][0]) ? cut_short[i][1] : message;
        if (message)
            expect_refusal(1, message, "stepsim run %s/%s", folder, name);
        if (message || !g_str_has_suffix(name, ".txt"))
            continue;
        g_autoptr(json_object) result =
            shell_json("stepsim run %s/%s --format json --out o", folder, name);
        expect(isfinite(json_number(result, "/step_us")) && json_number(result, "/step_us") > 0);
        g_autofree char *csv = read_text("o/layers.csv");
        expect_contains(csv, "\n0,0,");
        expect_lacks(csv, "nan");
        results++;
    }
    expect_equal(results, 48);
}

Test(run, a_title_may_stand_above_a_workload)
{
    g_autoptr(json_object) plain =
        shell_json("stepsim run $ROOT/workloads/example.txt --format json");
    static const char *const titles[] = {"GPT-13B, March", "Model 13B\\n\\nData from 2 nodes"};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
        g_autoptr(json_object) titled =
            shell_json("{ printf '%s\\n'; cat $ROOT/workloads/example.txt; } >w.txt; stepsim run "
                       "w.txt --format json",
                       titles[i]);
        expect_near(json_number(titled, "/step_us"), json_number(plain, "/step_us"), 0);
        expect_contains(json_notes(titled), "taken as a title");
    }
}
