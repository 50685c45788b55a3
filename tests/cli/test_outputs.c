/* No output takes the place of what a user would miss. */
#include "support/expect.h"
#include "support/program.h"

#define MODEL "--model llama3-8b --gpus 8 --global-batch 8 --seq 4096 "
#define SWEEP "stepsim sweep " MODEL "--tp 2 --pp 1 --cp 1 "
#define RUN "stepsim run $ROOT/workloads/dense.txt "
#define LOG "stepsim coll all_reduce -b 1M -e 1G -f 4 --nodes 2 >"
#define HOST "mkdir -p ib/mlx5_0/ports/1/counters; "
#define WATCH "stepsim watch --sysfs ib --interval 0.01 --count 1 "

static void expect_kept(const char *path, const char *message, const char *command)
{
    g_autofree char *before = read_text(path);
    expect_refusal(1, message, "%s", command);
    g_autofree char *after = read_text(path);
    expect_text(after, before);
}

Test(outputs, an_input_is_kept_under_any_name)
{
    g_free(shell_output("stepsim show llama3-8b >m.ini; stepsim show p5 >c.ini; ln -s m.ini soft; "
                        "ln m.ini hard; " SWEEP "--save s.ini --out d; " HOST
                        "cp $ROOT/workloads/dense.txt w.txt"));
    const char *const cases[][2] = {
        {"m.ini", "stepsim gen " MODEL "--model m.ini -o ./m.ini"},
        {"m.ini", "stepsim gen " MODEL "--model m.ini -o soft"},
        {"m.ini", "stepsim gen " MODEL "--model soft -o hard"},
        {"c.ini", SWEEP "--cluster c.ini --save c.ini"},
        {"s.ini", "stepsim sweep s.ini --top 1 --save s.ini"},
        {"c.ini", "stepsim tuner --cluster c.ini --nodes 2 --export c.ini"},
        {"w.txt", WATCH "w.txt --record w.txt"},
        {"w.txt", WATCH "- --record w.txt <w.txt"},
        {"w.txt", WATCH "--follow w.txt --record w.txt"},
        {"d/summary.json", "stepsim sweep --merge d/summary.json --out d"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_kept(cases[i][0], "would replace the input", cases[i][1]);
}

Test(outputs, a_file_of_another_kind_is_kept)
{
    g_free(shell_output(LOG "a.log; cp a.log b.log; stepsim show p5 >c.ini; mkdir results d e f"));
    expect_kept("a.log", "a.log: the file is not a cluster file", "stepsim calibrate -o *.log");
    expect_kept("a.log", "not a workload file", "stepsim gen " MODEL "-o a.log");
    expect_kept("c.ini", "not a sweep file", SWEEP "--save c.ini");
    scratch_write("d/trace.json", "{\"schemaVersion\": 1, \"traceEvents\": []}");
    expect_kept("d/trace.json", "not a trace of stepsim", RUN "--out d");
    expect(!g_file_test("d/summary.json", G_FILE_TEST_EXISTS));
    expect_kept("d/trace.json", "not a recording", HOST WATCH "--record d/trace.json");
    scratch_write("e/report.html", "<!DOCTYPE html>\n<p>Mine</p>\n");
    expect_kept("e/report.html", "not a report of stepsim", SWEEP "--out e");
    scratch_write("f/comparison.csv", "model,gpus,global_batch,seq\nllama3-8b,8,8,4096\n");
    expect_kept("f/comparison.csv", "not a comparison", "stepsim compare f --out f");
    scratch_write("results/EndToEnd.csv", "my,own\n");
    expect_kept("results/EndToEnd.csv", "not a result of SimAI",
                "stepsim simai -w $ROOT/workloads/dense.txt -r /");
}

Test(outputs, a_read_only_file_is_kept)
{
    g_free(shell_output("stepsim gen " MODEL "-o w.txt; chmod a-w w.txt"));
    expect_kept("w.txt", "read-only", "stepsim gen " MODEL "--tp 2 -o w.txt");
}

Test(outputs, earlier_results_are_replaced)
{
    g_free(shell_output(LOG "a.log; : >empty; cp $ROOT/workloads/dense.txt w.txt; " HOST
                            "echo base = p5 >c.ini; cp $ROOT/tests/formats/1/recording.json r"));
    for (int i = 0; i < 2; i++)
        g_free(shell_output("set -e; " RUN "--out d; " SWEEP
                            "--out d --save s.ini; stepsim compare a.log --ranks 16 --out d; "
                            "for name in w.txt empty llama3-8b; do stepsim gen " MODEL
                            "-o $name; done; "
                            "stepsim tuner --nodes 2 --export t; " WATCH "--record r; "
                            "stepsim calibrate a.log --ranks 16 --cluster c.ini -o c.ini; "
                            "stepsim simai -w $ROOT/workloads/dense.txt -r x -v"));
    g_free(shell_output("set -e; for list in step collectives late traces layers ports differences "
                        "step; do stepsim compare a.log --ranks 16 --table $list --out d; done"));
    g_autofree char *left = shell_output("ls -A d | xargs");
    expect_text(left, "comparison.csv fronts.csv jobs.csv layers.csv layouts.csv report.html "
                      "summary.json trace.json\n");
}

/* The pipe holds the sweep back until it is listening for signals. */
#define STOPPED_SWEEP                                                                              \
    "mkfifo m; stepsim sweep --model ./m --gpus 4096 --global-batch 65536 --seq 2048 "             \
    "--exhaustive --out d --save s.ini & stepsim show gpt3-175b >m; sleep 1; kill -TERM $!; "      \
    "wait $!"

Test(outputs, a_stopped_sweep_leaves_the_earlier_result)
{
    g_autofree char *before =
        shell_output(SWEEP "--out d --save s.ini >/dev/null; cksum d/* s.ini");
    g_autoptr(Outcome) stopped = shell(STOPPED_SWEEP);
    expect_equal(stopped->status, 143);
    expect_contains(stopped->err, "d is left as it was");
    g_autofree char *after = shell_output("cksum d/* s.ini");
    expect_text(after, before);
}

Test(outputs, a_stopped_sweep_fills_a_new_folder)
{
    g_autoptr(Outcome) stopped = shell(STOPPED_SWEEP);
    expect_equal(stopped->status, 143);
    g_autofree char *summary = read_text("d/summary.json");
    expect_contains(summary, "\"partial\": true");
}

Test(outputs, two_runs_into_one_folder_take_turns)
{
    g_autofree char *seen =
        shell_output("mkdir d; exec 9>d/.stepsim-lock; flock 9; " RUN "--out d >/dev/null 9>&- & "
                     "until [ $(ls -A d | wc -l) -ge 5 ]; do sleep 0.05; done; sleep 0.5; ls d; "
                     "echo released; exec 9>&-; wait $!; ls -A d | xargs");
    expect_text(seen, "released\nlayers.csv report.html summary.json trace.json\n");
}

Test(outputs, a_saved_sweep_gives_its_paths_back)
{
    const char *const names[] = {"a\"b", "it's", "\"a\" #'b' ;c", "“a”", "a,b"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = g_shell_quote(names[i]);
        g_autofree char *first = shell_output(
            "cp $ROOT/workloads/dense.txt %s; stepsim sweep %s --save s.ini --format json", name,
            name);
        g_autofree char *again = shell_output("stepsim sweep s.ini --format json");
        expect_text(again, first);
    }
    g_free(shell_output("for i in $(seq 12); do cp $ROOT/workloads/dense.txt $(printf %%099d $i); "
                        "done; stepsim sweep 0* --save s.ini && stepsim sweep s.ini"));
    expect_refusal(1, "cannot hold 'a|b'", "cp a,b 'a|b'; stepsim sweep 'a|b' --save t.ini");
}
