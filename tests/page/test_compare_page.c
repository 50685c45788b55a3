#include "base/units.h"
#include "page/browser.h"
#include "support/program.h"

#define SAMPLES "$ROOT/tests/fuzz/seeds/measured/"
#define MARKUP "</script><img src=x>"

static void check_job(Browser *browser, json_object *summary)
{
    double predicted_us = json_number(summary, "/step/predicted_us");
    g_autofree char *headline = g_strdup_printf("4.200 s a step, %s predicted",
                                                units_format_time(predicted_us * NS_PER_US).text);
    expect_text(browser_text(browser, "h1"), headline);
    expect_contains(browser_text(browser, "#range"),
                    units_format_time(json_number(summary, "/step/low_us") * NS_PER_US).text);
    expect_contains(browser_text(browser, "#answer .warning"),
                    json_text(summary, "/not_modelled/0"));
    expect_equal(browser_count(browser, "#differences tbody tr"),
                 json_length(summary, "/differences"));
    expect_text(browser_text(browser, "#late td[data-column=Wait]"), "1.000 ms");

    /* 16 MiB in 220 us is 133 GB/s of bus bandwidth on 8 ranks, and 128 MiB in 500 us is 235. */
    const char *chart = "#collectives .beside > :first-child .chart > svg";
    browser_press(browser, chart, "Home");
    expect_contains(browser_text(browser, "#tooltip"), "133 GB/s");
    browser_press(browser, "#collectives select", "ArrowDown");
    browser_press(browser, chart, "Home");
    expect_contains(browser_text(browser, "#tooltip"), "235 GB/s");
    browser_click(browser, "#collectives th[data-column=Measured] button");
    expect_text(browser_text(browser, "#collectives td[data-column=Collective]"),
                "all_gather|all_reduce");
}

/* 24 runs of one job, in 12 suites. Their errors are within 10%, but for +30% and -60%. */
static void check_many_runs(Browser *browser)
{
    g_autoptr(json_object) job = shell_json(
        "stepsim run --model llama3-8b --gpus 8 --seq 2048 --global-batch 8 --format json");
    g_autoptr(GString) table =
        g_string_new("id,suite,model,gpus,seq_len,global_batch,step_time_s\n");
    for (int i = 0; i < 24; i++)
        g_string_append_printf(table, "run%d,suite%c,llama3-8b,8,2048,8,%f\n", i, 'a' + i / 2,
                               json_number(job, "/step_us") / 1e6 /
                                   (i == 22  ? 0.4
                                    : i == 5 ? 1.3
                                             : 0.9 + i / 120.0));
    scratch_write("many.csv", table->str);
    g_free(shell_output("stepsim compare many.csv --out many"));
    browser_visit(browser, "many/report.html");
    browser_click(browser, "#runs th[data-column=Error] button");
    expect_text(browser_text(browser, "#runs tr:nth-child(-n+2) td[data-column=Run]"),
                "run22|run5");
    browser_type(browser, "#runs input", "suitel");
    expect_text(browser_text(browser, "#runs td[data-column=Run]"), "run22|run23");

    const char *colours = "new Set([...document.querySelectorAll('.chart > svg .marks')]"
                          ".map((n) => getComputedStyle(n).fill)).size";
    expect_equal(browser_number(browser, "%s", colours), 12);
    browser_press(browser, "#agreement .legend button:last-child", "Enter");
    expect_equal(browser_number(browser, "%s", colours), 1);
    browser_press(browser, "#agreement .chart > svg", "End");
    expect_text(browser_text(browser, "#tooltip b"), "run22");
}

Test(compare_page, shows_logs_and_runs_and_keeps_names_as_text)
{
    g_autoptr(json_object) job =
        shell_json("stepsim compare " SAMPLES "megatron.log " SAMPLES
                   "rccl-latency-profiler.log --ranks 8 --out job --format json");
    g_autoptr(Browser) browser = browser_open("job/report.html");
    check_job(browser, job);

    g_free(shell_output("stepsim compare $ROOT/workloads/made-up.log --cluster hgx-h20 --out h20"));
    browser_visit(browser, "h20/report.html");
    expect_contains(browser_text(browser, "#range .warning"), "the GPU h20");

    g_free(shell_output("cp -r $ROOT/tests/formats/1/calls-hung c && "
                        "sed -i '1s/node1/<b>n/' c/* && stepsim compare c --out hung"));
    browser_visit(browser, "hung/report.html");
    expect_text(browser_text(browser, "h1"), "The job hung in all_reduce");
    expect_contains(browser_text(browser, "#hangs li"), "rank 2 (<b>n:4102) had not called it");

    scratch_write("r.csv", "id,model,gpus,seq_len,global_batch,step_time_s\n" MARKUP
                           ",llama3-8b,8,2048,8,0.25\nb,llama3-8b,8,2048,64,2\n");
    g_autoptr(json_object) runs = shell_json("stepsim compare r.csv --out runs --format json");
    g_autofree char *headline =
        g_strdup_printf("%.1f%% mean error", 100 * json_number(runs, "/summary/mean_error"));
    browser_visit(browser, "runs/report.html");
    expect_text(browser_text(browser, "h1"), headline);
    browser_press(browser, "#agreement .chart > svg", "Home");
    expect_contains(browser_text(browser, "#tooltip"), MARKUP);
    expect_contains(browser_text(browser, "#tooltip"), "250.0 ms");
    check_many_runs(browser);

    g_free(shell_output("sed 's|^mlp|" MARKUP "|' " SAMPLES
                        "simai.csv >s.csv && stepsim compare s.csv " SAMPLES
                        "rdmatop.json --out rest && stepsim compare " SAMPLES "kineto.json " SAMPLES
                        "nccl-debug.log --out trace"));
    browser_visit(browser, "rest/report.html");
    expect_text(browser_text(browser, "#layers td[data-column=Layer]"), MARKUP);
    expect_text(browser_text(browser, "#ports td[data-column=TX]"), "175 Gb/s");
    expect_equal(browser_count(browser, "img"), 0);

    browser_visit(browser, "trace/report.html");
    expect_contains(browser_text(browser, "#traces td[data-column=Compute]"), "29.00");
    expect_text(browser_text(browser, "#kernels td[data-column=Class]"), "gemm");
    expect_contains(browser_text(browser, "#collectives tbody"), "Ring/LL");
}
