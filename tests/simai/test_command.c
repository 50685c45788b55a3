#include "support/expect.h"
#include "support/program.h"

#define HEADER "HYBRID_TRANSFORMER model_parallel_NPU_group: 4 pp: 1 vpp: 1 ga: 1 all_gpus: 4\n"
#define COLUMNS " -1 1000 ALLREDUCE 402653184 3000 NONE 0 2000 ALLGATHER 64 100\n"
#define FLAGS " -g 4 -g_p_s 8 -nv 200 -n_p_s 8"
#define SIMAI "stepsim simai -w w.txt"

static void write_workload(void)
{
    scratch_write("w.txt", HEADER "1\nlayer" COLUMNS);
}

Test(simai_command, the_file_has_simai_s_place_and_layout)
{
    write_workload();
    g_autoptr(Outcome) outcome = shell(SIMAI FLAGS " -r_f deep/er -r a-");
    expect_equal(outcome->status, 0);
    expect_text(outcome->err, "");
    expect_contains(outcome->out, "Wrote ./results/deep/er/a-EndToEnd.csv");
    g_autofree char *csv = read_text("results/deep/er/a-EndToEnd.csv");
    expect_contains(csv, "Total time\na-, 0 (0.00%), 0 (0.00%), 2812 (99.79%), ");
    expect_contains(csv, "\nlayer,Analytical_test,1,2,3,2812,0,0,2812,133.33,200.00,0,0.00,0.00,0,"
                         "0.00,0.00\n");
}

Test(simai_command, a_link_and_long_flags_give_the_same_file)
{
    write_workload();
    g_free(shell_output(SIMAI FLAGS " -r a- -r_f short && ln -s $(command -v stepsim) "
                                    "SimAI_analytical && ./SimAI_analytical --workload w.txt "
                                    "--gpus=4 --gpus-per-server 8 --nvlink 200 --nic_per_server 8 "
                                    "--result a- --result_folder long && "
                                    "diff -r results/short results/long"));
}

Test(simai_command, the_default_prefix_comes_from_the_file_s_name)
{
    scratch_write("gpt-13b-world_size64-tp8-pp2-ep1-gbs96-mbs1-seq4096.txt",
                  HEADER "1\nlayer" COLUMNS);
    write_workload();
    g_autofree char *names =
        shell_output("(stepsim simai -w gpt*.txt && " SIMAI " -nic 25 -dp_o 0.5) >log; ls results");
    expect_text(names, "gpt-13b-tp8-pp2-dp4-ga24-ep1-NVL8-388.0G-DP0.0-EndToEnd.csv\n"
                       "w-tp4-pp1-dp1-ga1-ep1-NVL8-200.0G-DP0.5-EndToEnd.csv\n");
}

Test(simai_command, the_chart_flag_has_both_forms)
{
    write_workload();
    g_autofree char *charts =
        shell_output("(" SIMAI " -v -r a && " SIMAI " -v 1 -l ja -r b && " SIMAI " -v 0 -r c) >log;"
                     "cd results && grep -o 'main lang=\"..' *.html");
    expect_text(charts, "achart.html:main lang=\"en\nbchart.html:main lang=\"ja\n");
}

Test(simai_command, names_stay_text)
{
    scratch_write("w.txt", HEADER "3\n=cmd()" COLUMNS "<script>" COLUMNS "a,\"b" COLUMNS);
    g_free(shell_output(SIMAI " -v -r '=<script>'"));
    g_autofree char *csv = read_text("results/=<script>EndToEnd.csv");
    expect_contains(csv, "\n'=<script>, ");
    expect_contains(csv, "\n'=cmd(),");
    expect_contains(csv, "\n\"a,\"\"b\",");
    g_autofree char *page = read_text("results/=<script>chart.html");
    expect_contains(page, ">&lt;script&gt;</th>");
    expect_lacks(page, "<script");
    expect_lacks(page, "://");
}

Test(simai_command, a_step_of_no_time_prints_no_nan)
{
    scratch_write("w.txt", HEADER "1\nlayer -1 0 NONE 9 0 ALLGATHER 0 0 NONE 0 0\n");
    g_autofree char *text = shell_output(SIMAI " -v -r a && cat results/*");
    expect_lacks(text, "nan");
    expect_lacks(text, "inf");
}

Test(simai_command, help_has_examples)
{
    g_autofree char *help = shell_output("stepsim help simai");
    expect_contains(help, "-g_p_s, --gpus-per-server");
    expect_contains(help, "Examples:");
}

Test(simai_command, wrong_calls_are_refused)
{
    write_workload();
    expect_refusal(2, "expected -w FILE", "stepsim simai");
    expect_refusal(2, "did you mean -busbw?", SIMAI " -bubsw x");
    expect_refusal(2, "-g has no value", SIMAI " -g -nv 200");
    expect_refusal(2, "-g: '-4' is negative", SIMAI " -g -4");
    expect_refusal(2, "from 0 to 1", SIMAI " -dp_o 50");
    expect_refusal(2, "unknown type 'B999'", SIMAI " -g_type B999");
    expect_refusal(2, "unexpected argument", "stepsim simai w.txt");
}

Test(simai_command, bad_input_is_refused_and_leaves_the_last_result)
{
    write_workload();
    g_autofree char *before = shell_output(SIMAI " -r a >log && cat results/*");
    expect_refusal(1, "w.txt:1: TP 4 x PP 1 does not fit on 2 GPUs", SIMAI " -r a -g 2");
    scratch_write("b.yaml", "TP:\nallreduce,: null\n");
    expect_refusal(1, "b.yaml: the workload needs allreduce under TP", SIMAI " -r a -busbw b.yaml");
    scratch_write("w.txt", HEADER "2\nlayer" COLUMNS);
    expect_refusal(1, "declares 2 rows but holds 1", SIMAI " -r a");
    scratch_write("w.txt", HEADER "1\nlayer -1 0 ALLREDUCE 1e15 0 NONE 0 0 NONE 0 0\n");
    expect_refusal(1, "the limit is 100 days", SIMAI " -r a -nv 0.000001");
    scratch_write("w.txt", HEADER "1\nlayer -1 8e15 NONE 0 8e15 NONE 0 0 NONE 0 0\n");
    expect_refusal(1, "the limit is 100 days", SIMAI " -r a");
    g_autofree char *after = shell_output("cat results/*");
    expect_text(after, before);
}

Test(simai_command, a_failed_write_is_reported)
{
    write_workload();
    scratch_write("results", "a file where the folder belongs");
    expect_refusal(1, "results", SIMAI);
}
